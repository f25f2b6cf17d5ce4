// What a seed picks before the run begins: its faults, and how its rows arrive.
import { type Cell, Key } from "@weir/core"
import { Plan } from "@weir/core/unstable"
import { START_MILLIS } from "../startTime.ts"
import { Dice } from "./Dice.ts"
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
  readonly inlet: Plan.Source
  readonly name: string
  readonly rows: ReadonlyArray<Cell.Row>
  /** When each row can first be read, in milliseconds. */
  readonly arrivals: ReadonlyArray<number>
}

export interface Scenario {
  /** Unset for the plain run: the user's own settings, with no delay and no fault. */
  readonly dice: Dice | undefined
  readonly partitions: ReadonlyArray<Partition>
  readonly chances: ReadonlyMap<Fault, number>
  readonly mostFaults: number
  readonly turnLength: number
}

const MAX_FAULTS = 16

/** Longer inputs get rarer faults, so that some come near their end too. */
const ROWS_AT_FULL_CHANCE = 50

export const plainScenario = ({ feeds }: Subject): Scenario => ({
  dice: undefined,
  partitions: feeds.map(({ inlet, rows }) => ({
    inlet,
    name: inlet.names[0],
    rows,
    arrivals: rows.map(() => START_MILLIS),
  })),
  chances: new Map(),
  mostFaults: 0,
  turnLength: 2048,
})

/** Rows of one key stay in order, as in a queue that is partitioned by that key. */
const deal = (plan: Plan.Plan, { inlet, rows }: Feed, count: number, seed: number): Array<ReadonlyArray<Cell.Row>> => {
  if (count === 1) return [rows]
  const { step, schema, names } = inlet
  const [reader] = step.code === undefined ? Plan.readersOf(plan, names[0]) : []
  const keyOf = reader && Key.extractor(Plan.keysOf(reader), schema)
  const hands = Array.from({ length: count }, (): Array<Cell.Row> => [])
  for (const row of rows)
    new Dice(`${seed} ${keyOf ? keyText(keyOf(row)) : rowText(schema, row)}`).pick(hands).push(row)
  return hands
}

/** Where the pace of the input changes results by design, though they are the same for any run over files. */
const dependsOnPace = ({ steps }: Plan.Plan): boolean => {
  const tables = steps.flatMap((step) => step.tables)
  const written = tables.filter(Plan.isWritten).map(({ path }) => path)
  return (
    tables.some((table) => !Plan.isWritten(table) && written.includes(table.path)) ||
    steps.some(({ source }) => source?.idle !== undefined)
  )
}

export const scenarioOf = ({ plan, feeds, scheduleIndependent }: Subject, seed: number): Scenario => {
  const dice = new Dice(`seed ${seed}`)
  const rarity = Math.min(1, ROWS_AT_FULL_CHANCE / rowCount(feeds))
  // Few kinds at a time reach states that all kinds at once would cut short.
  const chances = new Map(FAULTS.map((fault) => [fault, CHANCES[fault] * rarity * dice.pick([0, 0, 0.2, 1])]))
  const mostFaults = 1 + dice.upTo(MAX_FAULTS - 1)
  const turnLength = dice.pick([17, 60, 2048, 2048])
  const pause = scheduleIndependent && dependsOnPace(plan) ? 0 : dice.pick([0, 0, 20, 500])

  const partitions = feeds.flatMap((feed, index) => {
    const own = new Dice(`seed ${seed}, input ${index}`)
    return deal(plan, feed, own.pick([1, 1, 2, 3]), seed).map((rows) => {
      let time = START_MILLIS
      return { inlet: feed.inlet, rows, arrivals: rows.map(() => (time += own.chance(0.3) ? own.upTo(pause) : 0)) }
    })
  })
  const named = partitions.map((each, index) => ({ ...each, name: `${each.inlet.names[0]} (partition ${index})` }))
  return { dice, partitions: named, chances, mostFaults, turnLength }
}
