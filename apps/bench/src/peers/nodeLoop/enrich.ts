import { transform } from "./files.ts"

const SIDE_ROWS = 10_000

const side = new Map<number, string>()

transform("side", ({ key, value }: { key: number; value: string }) => {
  side.set(key, value)
  return ""
})

transform("bid", ({ auction, bidder, price, date_time }: Record<string, number>) => {
  const value = side.get(auction % SIDE_ROWS)
  return value === undefined ? "" : `${JSON.stringify({ auction, bidder, price, date_time, value })}\n`
})
