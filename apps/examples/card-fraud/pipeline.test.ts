import fc from "fast-check"
import { expect, it } from "vitest"
import { example, range, sortedRows, workspace } from "../test/support.ts"

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000]
const START = Date.parse("2024-05-01T09:57:00Z")

const iso = (millis: number): string => new Date(millis).toISOString()

/** Six busy minutes on each of two days, so that some ids come again within 24 hours and some after them. */
const generate = () => {
  const numbers = fc.sample(fc.nat(1e9), { seed: 14, numRuns: 10_000, unbiased: true })
  const below = (limit: number): number => numbers.pop()! % limit
  // On a grid of 100 ms, some rows fall on the very edge of a window.
  const busyTime = (): number => START + below(2) * DAY + 100 * below(3600)
  const payments = range(600).map(() => ({
    id: `p${below(700)}`,
    card: `c${below(30)}`,
    device: `d${below(20)}`,
    merchant: `m${below(18)}`,
    currency: ["USD", "GBP", "CHF"][below(3)],
    cents: 1 + below(10_000),
    at: busyTime(),
  }))
  const refunds = payments
    .slice(0, 100)
    .map(({ id, at }) => ({ payment: id, cents: below(100), at: at + [-1, 0, DAY, 30 * DAY, 30 * DAY + 1][below(5)] }))
  const rates = payments.slice(0, 30).map(({ currency, at }) => ({ currency, euros: (50 + below(100)) / 100, at }))
  const inDisorder = <A extends { at: number }>(rows: Array<A>): Array<A> =>
    rows
      .map((row) => ({ row, arrival: row.at + below(MINUTE) }))
      .sort((one, other) => one.arrival - other.arrival)
      .map(({ row }) => row)
  return { payment: inDisorder(payments), refund: inDisorder(refunds), rate: inDisorder(rates) }
}

const byTime = <A extends { at: number }>(rows: Array<A>): Array<A> => rows.toSorted((one, other) => one.at - other.at)

const expectedOf = ({ payment, refund, rate }: ReturnType<typeof generate>) => {
  const payments: typeof payment = []
  for (const row of byTime(payment)) {
    if (!payments.some(({ id, at }) => id === row.id && row.at - at < DAY)) payments.push(row)
  }
  const unique = <A>(rows: Array<A>): Array<A> => [...new Map(rows.map((row) => [JSON.stringify(row), row])).values()]
  const bounds = (start: number, length: number) => ({ window_start: iso(start), window_end: iso(start + length) })
  const sliding = (length: number) =>
    unique(
      payments.map(({ card, at }) => ({
        card,
        ...bounds(at - length, length),
        count: payments.filter((each) => each.card === card && each.at > at - length && each.at <= at).length,
      })),
    )
  const tumbling = (field: "merchant" | "device", length: number, fold: (rows: typeof payment) => object) =>
    unique(
      payments.map((row) => {
        const start = row.at - (row.at % length)
        const rows = payments.filter((each) => each[field] === row[field] && each.at - (each.at % length) === start)
        return { [field]: row[field], ...bounds(start, length), ...fold(rows) } as Record<string, string | number>
      }),
    )
  const merchants = tumbling("merchant", MINUTE, (rows) => ({ count: rows.length }))
  return {
    velocity: sliding(10 * MINUTE).filter(({ count }) => count > 5),
    burst: sliding(500).filter(({ count }) => count > 1),
    top_merchant: merchants
      .map((row) => {
        const busier = merchants.filter((each) => each.window_start === row.window_start && each.count > row.count)
        return { ...row, rank: busier.length + 1 }
      })
      .filter(({ rank }) => rank <= 10),
    device_cards: tumbling("device", HOUR, (rows) => ({ cards: new Set(rows.map(({ card }) => card)).size })),
    refunded: payments.flatMap(({ id, card, at }) =>
      refund
        .filter((each) => each.payment === id && each.at >= at && each.at <= at + 30 * DAY)
        .map(({ cents }) => ({ id, card, refunded_cents: cents })),
    ),
    charge: payments.map(({ id, currency, cents, at }) => {
      const latest = byTime(rate).findLast((each) => each.currency === currency && each.at <= at)
      return { id, euro_cents: latest === undefined ? null : Math.round(cents * latest.euros) }
    }),
  }
}

it("card-fraud gives what plain loops give, on rows that are out of order", async () => {
  const inputs = generate()
  const expected = expectedOf(inputs)
  const { ok, read, write } = workspace()
  for (const [name, rows] of Object.entries(inputs)) {
    write(`${name}.json`, JSON.stringify(rows.map((row) => ({ ...row, at: iso(row.at) }))))
  }
  await ok(
    "run",
    example("card-fraud"),
    "--create-tables",
    ...Object.keys(inputs).map((name) => `--input=${name}=${name}.json`),
    ...Object.keys(expected).map((name) => `--output=${name}=${name}.jsonl`),
  )
  for (const [name, rows] of Object.entries(expected)) {
    expect(rows.length, name).toBeGreaterThan(0)
    const text = rows.map((row) => `${JSON.stringify(row)}\n`).join("")
    expect(sortedRows(read(`${name}.jsonl`)), name).toEqual(sortedRows(text))
  }
})
