// Random pipelines with their input, as plain data, and the one handler that both the engine and the model call.
import fc from "fast-check"

/** The input starts here, and the wall clock stands at least a year later. */
const START = 1_700_000_000_000
export const PRESENT = 1_800_000_000_000

/** `fuel` runs down along a row's descendants, so that timers which set timers come to an end. */
export type Row = readonly [key: string, time: number, fuel: number, note: string]

export interface SourceSpec {
  readonly id: string
  readonly output: string
  readonly hasCode: boolean
  readonly lateness: number
  readonly resolution: number
  readonly partitions: ReadonlyArray<ReadonlyArray<Row>>
}

export interface TimerSpec {
  readonly id: string
  readonly watches: ReadonlyArray<readonly [streamId: string, delay: number]>
  readonly deduplicates: boolean
}

export interface StepSpec {
  readonly id: string
  readonly hasCode: boolean
  readonly inputs: Array<string>
  readonly outputs: Array<string>
  readonly timers: Array<TimerSpec>
  /** For each output and timer stream, the streams that may add to it. */
  readonly parents: Record<string, Array<string>>
  readonly isOrdered: boolean
  readonly namesTimers: boolean
  readonly readsWatermarks: boolean
  readonly fails: boolean
  readonly concurrency: number
  /** Whether it has a batch handler. Only a step does where the cuts between its lists cannot show. */
  readonly takesLists: boolean
}

export interface Program {
  readonly sources: ReadonlyArray<SourceSpec>
  readonly steps: ReadonlyArray<StepSpec>
}

/** What a handler is called with. */
export interface Seen {
  readonly streamId: string
  readonly key: string
  readonly eventMillis: number
  /** A message's event time, or a timer's trigger. */
  readonly time: number
  readonly fuel: number
  /** A message's id, lateness and note, or a timer's name. */
  readonly details: string
  /** In seconds, by input and timer stream. Empty unless the step reads them. */
  readonly watermarks: ReadonlyArray<number>
}

type Action =
  | { readonly send: string; readonly row: Row; readonly eventMillis?: number; readonly isSilent?: boolean }
  | { readonly set: string; readonly trigger: number; readonly eventMillis?: number; readonly name?: string }
  | { readonly cancel: string }

export interface Reaction {
  /** The key's next state. With 0 it is cleared. */
  readonly state: number
  readonly actions: ReadonlyArray<Action>
  /** It fails after all its actions, which must then leave no trace. */
  readonly fails: boolean
  readonly sleepMillis: number
}

const KEYS = ["a", "b", "c", "d", "e", "f"]
const NAMES = ["x", "y"]

/** Makes choices that depend on every character of `text`, so that any difference in a call shows in its results. */
const chooser = (text: string) => {
  let hash = 0x811c9dc5
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193)
  const below = (bound: number): number => {
    hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) + 1
    return (hash >>> 8) % bound
  }
  return { below, among: <A>(...choices: ReadonlyArray<A>): A => choices[below(choices.length)] }
}

/** After the end of the input a watermark is the wall clock, which differs between runs. */
const showWatermark = (seconds: number): string => (seconds * 1000 >= PRESENT ? "end" : String(seconds % 10_000))

export const react = (step: StepSpec, seen: Seen, state: number): Reaction => {
  const { streamId, key, eventMillis, time, fuel, details, watermarks } = seen
  const call = `${streamId} ${key} ${time - START}/${eventMillis - START} [${watermarks.map(showWatermark)}] ${state}`
  const { below, among } = chooser(`${call} ${details}`)
  const note = `${call} ${details.slice(0, 40)} #${below(1000)}`
  const actions: Array<Action> = []
  const feeds = (id: string): boolean => step.parents[id].includes(streamId)
  for (const send of step.outputs.filter(feeds)) {
    for (let count = among(0, 1, 1, 1, 1, 2); count > 0; count--) {
      const row: Row = [among(key, key, among(...KEYS)), time, Math.max(0, fuel - 1), note]
      actions.push({ send, row, eventMillis: among(undefined, undefined, time, time - 700, time + 1000) })
    }
  }
  for (const { id } of step.timers.filter(({ id }) => feeds(id) && fuel > 0)) {
    for (let count = among(0, 1, 1, 2); count > 0; count--) {
      const trigger = among(time, time + 1, time - 2500, time + below(4000), time - (time % 2000) + among(2000, 8000))
      const name = step.namesTimers ? among(undefined, ...NAMES) : undefined
      actions.push({ set: id, trigger, name, eventMillis: among(undefined, undefined, trigger, time - below(3000)) })
    }
  }
  if (step.namesTimers && below(4) === 0) actions.push({ cancel: among(...NAMES) })
  return {
    state: among(0, below(1000), below(1000)),
    actions,
    fails: step.fails && below(6) === 0,
    sleepMillis: among(0, 0, 3, 400),
  }
}

/** A timer has no payload, so its fuel comes from its trigger: none is set again for ever. */
export const fuelOfTimer = (trigger: number, eventMillis: number, state: number): number =>
  trigger > START - 3000 && trigger < START + 30_000 && (trigger + eventMillis + state) % 3 === 1 && state > 0 ? 1 : 0

export const reactInSource = ({ output }: SourceSpec, id: string, row: Row, state: number): Reaction => {
  const [key, time, fuel] = row
  const { below, among } = chooser(`${id} ${state}`)
  const actions = Array.from({ length: among(0, 1, 1, 1, 3) }, (_, index) => ({
    send: output,
    row: [key, time, fuel, `${id} ${state}`] as const,
    eventMillis: time + 600 * index,
    isSilent: below(6) === 0,
  }))
  return { state: below(1000), actions, fails: below(8) === 0, sleepMillis: among(0, 0, 400) }
}

const rarely = fc.constantFrom(false, false, true)

const partition = fc
  .array(
    fc.record({
      key: fc.constantFrom(...KEYS),
      gap: fc.constantFrom(0, 1, 250, 500, 1000, 1000, 3000),
      behind: fc.constantFrom(0, 0, 0, 0, 1, 1000, 4500),
      fuel: fc.nat(3),
    }),
    { maxLength: 14, size: "max" },
  )
  .map((rows) => {
    let time = START
    return rows.map(({ key, gap, behind, fuel }): Row => [key, (time += gap) - behind, fuel, ""])
  })

const source = fc.record({
  hasCode: rarely,
  lateness: fc.constantFrom(0, 1000, 2000),
  resolution: fc.constantFrom(1000, 1),
  partitions: fc.array(partition, { minLength: 1, maxLength: 3 }),
})

const traits = fc.record({
  hasCode: fc.constantFrom(true, true, true, false),
  isOrdered: rarely,
  namesTimers: fc.boolean(),
  readsWatermarks: fc.constantFrom(true, true, false),
  fails: rarely,
  concurrency: fc.constantFrom(1, 1, 4),
  takesLists: fc.boolean(),
})

const timer = fc.record({
  delay: fc.constantFrom(0, 0, 1000),
  deduplicates: fc.constantFrom(true, true, false),
  setsItself: fc.boolean(),
  followsTimer: rarely,
  watchesOne: rarely,
})

/** One more stream. It is made of earlier ones, so streams form no cycle even where steps form a loop. */
const link = fc.record({
  earlierStep: fc.constantFrom(undefined, undefined, undefined, 0, 0, 1),
  traits,
  reads: fc.array(fc.constantFrom(0, 0, 0, 1, 2, 3, 4), { minLength: 1, maxLength: 3 }),
  timers: fc.array(timer, { maxLength: 2 }),
})

/** Takes away the traits that a step cannot have where it stands. */
const withinRules = (step: StepSpec, steps: ReadonlyArray<StepSpec>): StepSpec => {
  const readersOf = ({ outputs }: StepSpec) => steps.filter(({ inputs }) => inputs.some((id) => outputs.includes(id)))
  const downstream = new Set(readersOf(step))
  for (const each of downstream) for (const reader of readersOf(each)) downstream.add(reader)
  const takesLists = step.takesLists && step.timers.length === 0 && downstream.size === 0
  const isOrdered = step.isOrdered && !downstream.has(step)
  return { ...step, takesLists, isOrdered, readsWatermarks: step.readsWatermarks && !takesLists }
}

export const programs: fc.Arbitrary<Program> = fc
  .tuple(fc.array(source, { minLength: 1, maxLength: 3 }), fc.array(link, { minLength: 1, maxLength: 6, size: "max" }))
  .map(([given, links]) => {
    const sources = given.map((each, at) => ({ ...each, id: `source${at}`, output: `in${at}` }))
    const streams = sources.map(({ output }) => output)
    const steps: Array<StepSpec> = []
    for (const { earlierStep, traits, reads, timers } of links) {
      const earlier = earlierStep === undefined ? undefined : steps[earlierStep % steps.length]
      const step = earlier?.hasCode
        ? earlier
        : { ...traits, id: `step${steps.length}`, inputs: [], outputs: [], timers: [], parents: {} }
      if (step !== earlier) steps.push(step)
      const readable = streams.filter((id) => !step.outputs.includes(id))
      const inputs = [...new Set(reads.map((at) => readable.at(-1 - (at % readable.length))!))]
      const output = `s${streams.length}`
      step.inputs.push(...inputs.filter((id) => !step.inputs.includes(id)))
      step.outputs.push(output)
      step.parents[output] = [...inputs]
      streams.push(output)
      for (const { delay, deduplicates, setsItself, followsTimer, watchesOne } of step.hasCode ? timers : []) {
        const id = `t${step.timers.length}`
        const parents = [...inputs, ...(followsTimer ? step.timers.slice(-1).map((each) => each.id) : [])]
        const watches = parents.slice(watchesOne ? -1 : 0).map((each, at) => [each, at === 0 ? delay : 0] as const)
        step.timers.push({ id, watches, deduplicates })
        step.parents[id] = setsItself ? [...parents, id] : parents
        step.parents[output].push(id)
      }
    }
    return { sources, steps: steps.map((step) => withinRules(step, steps)) }
  })
