import { transform, write } from "./files.ts"

const GAP = 10

const sessions = new Map<number, { readonly bidder: number; bids: number; readonly start: number; end: number }>()
let now = 0

const closeUpTo = (time: number): void => {
  let lines = ""
  for (const session of sessions.values()) {
    if (session.end > time) continue
    lines += `${JSON.stringify(session)}\n`
    sessions.delete(session.bidder)
  }
  write(lines)
}

// The bids are in order of time, so a bidder has one open session at most.
transform("bid", ({ bidder, date_time }: { bidder: number; date_time: number }) => {
  if (date_time > now) closeUpTo((now = date_time))
  const session = sessions.get(bidder)
  if (session === undefined) sessions.set(bidder, { bidder, bids: 1, start: now, end: now + GAP })
  else {
    session.bids++
    session.end = now + GAP
  }
  return ""
})
closeUpTo(Infinity)
