// What the pipeline of fixtures/shop-format-1 must give, worked out from its input with no engine.
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { repository } from "../../../../test-support/files.ts"
import { lines } from "../weir.ts"

interface Event {
  readonly user: string
  readonly time: number
}

export const SHOP = join(repository, "apps/cli/test/fixtures/shop-format-1")

const inputOf = <A>(stream: string): Array<Event & A> =>
  lines(readFileSync(join(SHOP, `app/${stream}.jsonl`), "utf8")).map((line) => JSON.parse(line))

const views = inputOf("view")
const items = inputOf<{ items: number; price: number }>("order").flatMap(({ items, ...item }) =>
  Array.from({ length: items }, (_, index) => ({ ...item, price: item.price + index })),
)
const tickets = inputOf<{ guests: number }>("ticket")

const row = (kind: string, user: string, at: number, value: number): string => JSON.stringify({ kind, user, at, value })

const sum = (some: typeof items): number => some.reduce((total, { price }) => total + price, 0)

/** One event for each user and span of time. It has the span's start, and the events in it. */
const spans = <A extends Event>(events: ReadonlyArray<A>, seconds: number) => {
  const found = new Map<string, Event & { readonly events: Array<A> }>()
  for (const event of events) {
    const time = event.time - (event.time % seconds)
    const id = `${time} ${event.user}`
    found.set(id, { user: event.user, time, events: [...(found.get(id)?.events ?? []), event] })
  }
  return [...found.values()]
}

const sessions = (): Array<string> => {
  const found: Array<{ user: string; start: number; last: number; count: number }> = []
  for (const { user, time } of views.toSorted((left, right) => left.time - right.time)) {
    const open = found.find((session) => session.user === user && time < session.last + 25)
    if (open === undefined) found.push({ user, start: time, last: time, count: 1 })
    else Object.assign(open, { last: time, count: open.count + 1 })
  }
  return found.map(({ user, start, count }) => row("session", user, start, count))
}

const greetings = (): Array<string> => {
  const parties = tickets.filter(({ guests }) => typeof guests === "number")
  return Array.from({ length: Math.max(...parties.map(({ guests }) => guests)) }, (_, index) => {
    const earliest = Math.min(...parties.filter(({ guests }) => guests > index).map(({ time }) => time))
    return row("greeting", `${["g", "～", "🎉"][index % 3]}${index}`, 1_700_000_900, earliest)
  })
}

/** A running total shows the order of a user's items too. */
export const notices: ReadonlyArray<string> = [
  ...items.flatMap(({ user, time }, index) => [
    row("total", user, time, sum(items.slice(0, index + 1).filter((item) => item.user === user))),
    row("repeated", user, time + 150, time),
    row("wall_clock", user, time + 86_400, time),
  ]),
  ...spans(items, 200).map(({ user, time, events }) =>
    row("collapsed", user, time + 300, Math.min(...events.map((event) => event.time))),
  ),
].sort()

export const totals = Object.fromEntries(
  items.map(({ user }) => [user, sum(items.filter((item) => item.user === user))]),
)

const audited = ({ user, time }: Event, guests: number): Array<string> => [
  row("ticket", user, time, guests),
  row("checked", user, time + 5, 0),
]

/** The tickets that became dead letters: as a message, as a timer, and as a row that could not be read. */
export const [, badMessage, badTimer, badRow] = tickets

/** What the dead letters give when they are replayed, the unreadable row with no guests. */
export const replayed = [...audited(badMessage, 0), audited(badTimer, 0)[1], ...audited(badRow, 0)]

/** With the dead letters still set aside. */
export const results: ReadonlyArray<string> = [
  ...spans(views, 60).map(({ user, time, events }) => row("minute", user, time, events.length)),
  ...sessions(),
  ...spans([...views, ...items], 60).flatMap(({ user, time, events }) => [
    row("joined views", user, time, events.filter((event) => views.includes(event)).length),
    row("joined prices", user, time, sum(items.filter((item) => events.includes(item)))),
  ]),
  ...greetings(),
  ...tickets.filter((ticket) => ticket !== badRow).flatMap((ticket) => audited(ticket, ticket.guests)),
]
  .filter((each) => !replayed.includes(each))
  .sort()
