// Made-up Nexmark events, the same for the same options.
import { appendFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import type { Auction, Bid, Person } from "./inputs.ts"

/** Each stream's row as a file has it, with times as text. */
export interface Rows {
  readonly person: typeof Person.Encoded
  readonly auction: typeof Auction.Encoded
  readonly bid: typeof Bid.Encoded
}

export type Event = { [Stream in keyof Rows]: { readonly stream: Stream; readonly row: Rows[Stream] } }[keyof Rows]

export interface EventOptions {
  /** Of all three streams together. */
  readonly count: number
  /** A rate, or a function that gives it for each event's index. By default 100. */
  readonly perSecond?: number | ((index: number) => number)
  readonly seed?: number
}

const START = Date.parse("2024-05-01T10:00:00Z")
const MAX_DISORDER_MILLIS = 4000
const FIRST_ID = 1000
const IDS_PER_HOT_ID = 100
/** An event refers to one of the latest ids, or to one of the next few. */
const [RECENT_IDS, FUTURE_IDS] = [40, 5]

const NAMES = ["Ada", "Bela", "Chidi", "Dara", "Émile", "Farah", "Goro", "Hana"]
const HOMES = ["Salem OR", "Boise ID", "Fresno CA", "Tacoma WA", "Tucson AZ", "Casper WY"].map((home) =>
  home.split(" "),
)
const CHANNELS = ["Apple", "Google", "Facebook", "Baidu"]

/** Gives numbers from 0 up to 1, by hashing a counter. */
const seededRandom = (seed: number): (() => number) => {
  let counter = Math.imul(seed, 0x2c1b3c6d)
  return () => {
    counter = (counter + 0x9e3779b9) | 0
    const once = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b)
    const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35)
    return ((twice ^ (twice >>> 16)) >>> 0) / 2 ** 32
  }
}

/**
 * Of every 50 events, 1 is a person, 3 are auctions and 46 are bids. Each is less than 4 seconds out of order. Half of
 * the bids go to the hot auction, and three quarters come from the hot bidder. The hot seller opens a quarter of the
 * auctions.
 */
export function* events({ count, perSecond = 100, seed = 1 }: EventOptions): Generator<Event> {
  const random = seededRandom(seed)
  const below = (limit: number): number => Math.floor(random() * limit)
  const oneOf = <A>(values: ReadonlyArray<A>): A => values[below(values.length)]
  const word = (length: number): string => String.fromCharCode(...Array.from({ length }, () => 97 + below(26)))
  // Two significant digits make some bids tie.
  const price = (): number => Number((10 ** (2 + 6 * random())).toPrecision(2))
  const hotId = (made: number): number => FIRST_ID + made - 1 - ((made - 1) % IDS_PER_HOT_ID)
  // No row ever has an id below the first.
  const someId = (made: number): number =>
    random() < 0.02
      ? below(FIRST_ID)
      : FIRST_ID + made + FUTURE_IDS - 1 - below(Math.min(made, RECENT_IDS) + FUTURE_IDS)

  let [now, people, auctions] = [START, 0, 0]
  for (let index = 0; index < count; index++) {
    const gap = 1000 / (typeof perSecond === "number" ? perSecond : perSecond(index))
    now += gap
    const time = Math.floor(now) - below(MAX_DISORDER_MILLIS)
    const common = { dateTime: new Date(time).toISOString(), extra: word(below(30)) }
    if (index % 50 === 0) {
      const [city, state] = oneOf(HOMES)
      const contact = { emailAddress: `${word(8)}@example.com`, creditCard: `0000 ${1000 + below(9000)}` }
      const name = `${oneOf(NAMES)} ${word(6)}`
      yield { stream: "person", row: { id: FIRST_ID + people++, name, ...contact, city, state, ...common } }
    } else if (index % 50 <= 3) {
      const initialBid = price()
      const item = { itemName: word(10), description: word(40), initialBid, reserve: initialBid + price() }
      const seller = random() < 0.25 ? hotId(people) : someId(people)
      const sale = { expires: new Date(time + below(1500 * gap)).toISOString(), seller }
      const row = { id: FIRST_ID + auctions++, ...item, ...sale, category: 10 + below(5), ...common }
      yield { stream: "auction", row }
    } else {
      const auction = random() < 0.5 ? hotId(auctions) : someId(auctions)
      const bidder = random() < 0.75 ? hotId(people) + 1 : someId(people)
      const channel = random() < 0.5 ? oneOf(CHANNELS) : `channel-${below(20)}`
      const query = random() < 0.8 ? `&channel_id=${below(10_000)}` : ""
      const url = `https://example.com/${word(4)}/${word(4)}/${word(4)}/item.htm?query=1${query}`
      yield { stream: "bid", row: { auction, bidder, price: price(), channel, url, ...common } }
    }
  }
}

const LINES_PER_WRITE = 10_000

/** Writes `person.jsonl`, `auction.jsonl` and `bid.jsonl` into a folder, and gives their paths. */
export const writeEvents = (folder: string, options: EventOptions): Record<keyof Rows, string> => {
  const [person, auction, bid] = ["person", "auction", "bid"].map((stream) => join(folder, `${stream}.jsonl`))
  const files = { person, auction, bid }
  const waiting = new Map(Object.values(files).map((file): [string, Array<string>] => [file, []]))
  for (const file of waiting.keys()) writeFileSync(file, "")
  for (const { stream, row } of events(options)) {
    const lines = waiting.get(files[stream])!
    if (lines.push(`${JSON.stringify(row)}\n`) === LINES_PER_WRITE)
      appendFileSync(files[stream], lines.splice(0).join(""))
  }
  for (const [file, lines] of waiting) appendFileSync(file, lines.join(""))
  return files
}
