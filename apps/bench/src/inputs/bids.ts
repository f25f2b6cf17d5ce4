// Bids in Nexmark's proportions, at its default rate of 10,000 events a second, of which 46 in 50 are bids.
import { seededRandom, writeLines } from "./lines.ts"

const SIDE_ROWS = 10_000

const START = 1_714_215_000
const BIDS_PER_SECOND = 9200
const BIDS_PER_PERSON = 46
const AUCTIONS_PER_PERSON = 3
const ACTIVE_PEOPLE = 1000
const OPEN_AUCTIONS = 100
const HOT_ID_STEP = 100
const FIRST_ID = 1000
const CHANNELS = ["web", "app", "mail", "partner"]
/** Not in Nexmark, where nobody has a second session, so that a wrong gap would go unnoticed. */
const RETURNING_SHARE = 0.002

export const writeBids = (file: string, events: number): void => {
  const random = seededRandom()
  const below = (limit: number): number => Math.floor(random() * limit)
  const pick = (latest: number, hotShare: number, recent: number): number =>
    random() < hotShare ? latest - (latest % HOT_ID_STEP) : latest - below(Math.min(recent, latest + 1))

  writeLines(file, events, (index) => {
    const people = Math.floor(index / BIDS_PER_PERSON)
    return JSON.stringify({
      auction: FIRST_ID + pick(people * AUCTIONS_PER_PERSON, 0.5, OPEN_AUCTIONS),
      bidder: FIRST_ID + (random() < RETURNING_SHARE ? below(people) : pick(people, 0.75, ACTIVE_PEOPLE)),
      price: Math.round(100 * 10 ** (6 * random())),
      channel: CHANNELS[below(CHANNELS.length)],
      date_time: START + Math.floor(index / BIDS_PER_SECOND),
    })
  })
}

export const writeSideTable = (file: string): void =>
  writeLines(file, SIDE_ROWS, (key) => JSON.stringify({ key, value: `side-${key}` }))
