// What a seed picks before the run begins: its faults, and how its rows arrive.
import { type Cell, Key } from "@weir/core"
import { Plan } from "@weir/core/unstable"
import { START_MILLIS } from "../startTime.ts"
import { SeededRandom } from "./SeededRandom.ts"
import { type Feed, rowCount, type Subject } from "./Subject.ts"
import { keyText, rowText } from "./text.ts"

/** The highest chance of each fault, at each place where it can strike. */
const CHANCES = {
  crash: 0.02,
  stall: 0.02,
  stop: 0.01,
  "store unavailable": 0.05,
  "failed commit": 0.3,
  "lost reply": 0.4,
  "commit too large": 0.3,
  "failed read": 0.03,
  "source reopened": 0.05,
  "slow sink": 0.4,
  "failed sink": 0.3,
}

export type Fault = keyof typeof CHANCES

export const FAULTS = Object.keys(CHANCES) as Array<Fault>

export interface Partition {
  /** Its index in the scenario. */
  readonly id: string
  readonly source: Plan.Source
  /** The index of the feed that its rows were dealt from. */
  readonly feed: number
  readonly name: string
  readonly rows: ReadonlyArray<Cell.Row>
  /** When each row can first be read, in milliseconds. */
  readonly arrivals: ReadonlyArray<number>
  /** When each row was written, as a queue tells. Unset for a partition that, like a file, does not. */
  readonly writeTimes: ReadonlyArray<number> | undefined
}

export interface Scenario {
  /** Unset for the plain run: the user's own settings, with no delay and no fault. */
  readonly random: SeededRandom | undefined
  readonly partitions: ReadonlyArray<Partition>
  /** Scenarios with the same name for their dealing have the same plain run. */
  readonly dealing: string
  readonly chances: ReadonlyMap<Fault, number>
  readonly maxFaults: number
  readonly turnLength: number
}

const MAX_FAULTS = 16

/** Longer inputs get rarer faults, so that some come near their end too. */
const ROWS_AT_FULL_CHANCE = 50

/** Seeds share these few ways of dealing rows to partitions, so that they can share plain runs too. */
const DEALINGS = 4

const allAtStart = (rows: ReadonlyArray<unknown>): Array<number> => rows.map(() => START_MILLIS)

/** A plain run over these partitions, with all their rows there from the start. */
export const plainScenario = ({ partitions, dealing }: Pick<Scenario, "partitions" | "dealing">): Scenario => ({
  random: undefined,
  partitions: partitions.map((partition) => {
    const arrivals = allAtStart(partition.rows)
    return { ...partition, arrivals, writeTimes: partition.writeTimes && arrivals }
  }),
  dealing,
  chances: new Map(),
  maxFaults: 0,
  turnLength: 2048,
})

/** A plain run over the partitions as the user gave them. */
export const givenScenario = ({ feeds }: Subject): Scenario =>
  plainScenario({
    dealing: "as given",
    partitions: feeds.map(({ source, rows }, feed) => {
      const arrivals = allAtStart(rows)
      return { id: String(feed), source, feed, name: source.names[0], rows, arrivals, writeTimes: arrivals }
    }),
  })

/** Rows of one key stay in order, as in a queue that is partitioned by that key. */
const deal = (plan: Plan.Plan, { source, rows }: Feed, count: number, seed: number): Array<ReadonlyArray<Cell.Row>> => {
  if (count === 1) return [rows]
  const { step, schema, names } = source
  const [reader] = step.code === undefined ? Plan.readersOf(plan, names[0]) : []
  const keyOf = reader && Key.extractor(Plan.keysOf(reader), schema)
  const partitions = Array.from({ length: count }, (): Array<Cell.Row> => [])
  for (const row of rows)
    new SeededRandom(`${seed} ${keyOf ? keyText(keyOf(row)) : rowText(schema, row)}`).pick(partitions).push(row)
  return partitions
}

/** Whether the pace of the input changes results by design, though they are the same for any run over files. */
const dependsOnPace = ({ steps }: Plan.Plan): boolean => {
  const tables = steps.flatMap((step) => step.tables)
  const written = tables.filter(Plan.isWritten).map(({ path }) => path)
  return (
    tables.some((table) => !Plan.isWritten(table) && written.includes(table.path)) ||
    steps.some(({ source }) => source?.idle !== undefined)
  )
}

export const scenarioOf = ({ plan, feeds, scheduleIndependent }: Subject, seed: number): Scenario => {
  const random = new SeededRandom(`seed ${seed}`)
  const rarity = Math.min(1, ROWS_AT_FULL_CHANCE / rowCount(feeds))
  // A seed enables only some kinds of fault, since all of them at once would keep the run from getting far.
  const chances = new Map(FAULTS.map((fault) => [fault, CHANCES[fault] * rarity * random.pick([0, 0, 0.2, 1])]))
  const maxFaults = 1 + random.upTo(MAX_FAULTS - 1)
  const turnLength = random.pick([17, 60, 2048, 2048])
  const isPaced = !(scheduleIndependent && dependsOnPace(plan))
  const pause = isPaced ? random.pick([0, 0, 0, 0, 20, 500]) : 0
  const tellsTimes = !isPaced || pause > 0 || random.chance(0.5)
  const dealing = random.upTo(DEALINGS - 1)
  const counts = feeds.map(() => random.pick([1, 1, 2, 3]))

  const dealt = feeds.flatMap((given, feed) => {
    const pace = new SeededRandom(`seed ${seed}, input ${feed}`)
    return deal(plan, given, counts[feed], dealing).map((rows) => {
      let time = START_MILLIS
      const arrivals = rows.map(() => (time += pace.chance(0.3) ? pace.upTo(pause) : 0))
      return { source: given.source, feed, rows, arrivals, writeTimes: tellsTimes ? arrivals : undefined }
    })
  })
  return {
    random,
    partitions: dealt.map((each, id) => ({
      ...each,
      id: String(id),
      name: `${each.source.names[0]} (partition ${id})`,
    })),
    dealing: `${counts} ${dealt.length > feeds.length ? dealing : 0} ${tellsTimes}`,
    chances,
    maxFaults,
    turnLength,
  }
}
