// When the model calls a step's handler, and how it moves the step's watermarks.
import { before, type Event, isMessage, type Line, type Message, type Node, roundDown } from "./modelLine.ts"
import { fuelOfTimer, react, type Row, type Seen, type StepSpec, type TimerSpec } from "./programs.ts"

interface Timer {
  readonly stream: TimerSpec
  readonly key: string
  readonly trigger: number
  readonly name: string | undefined
  eventMillis: number
}

const compare = (left: string, right: string): number => (left < right ? -1 : left > right ? 1 : 0)

export class Step implements Node {
  readonly #line: Line
  readonly #spec: StepSpec
  readonly #levels: Record<string, number>
  /** In the order in which they were set. */
  #timers: Array<Timer> = []
  /**
   * Timers that are gone and still hold the watermark: a named one until its call's outputs are sent, and any other
   * until its stream has no timer left up to its trigger.
   */
  #gone: Array<Timer> = []

  constructor(line: Line, spec: StepSpec) {
    this.#line = line
    this.#spec = spec
    this.#levels = Object.fromEntries([...spec.inputs, ...spec.timers.map(({ id }) => id)].map((id) => [id, 0]))
  }

  take(event: Event, readers: ReadonlyArray<Node>): void {
    const passOn = (): void => this.#line.pass(this, event, readers)
    if (!readers.includes(this)) {
      if (isMessage(event)) this.#advanceAheadOfRow(Infinity)
      return passOn()
    }
    if (isMessage(event)) this.#handle(event, passOn)
    else {
      this.#levels[event.streamId] = Math.max(this.#levels[event.streamId], event.level)
      passOn()
    }
    for (let timer = this.#due(); timer !== undefined; timer = this.#due()) this.#fire(timer)
    for (const id of this.#spec.outputs.filter((output) => !this.#awaitsRow(output))) {
      this.#line.advance(id, Math.max(Math.ceil(this.#line.levels[id]), this.#bound(id)))
    }
  }

  #handle({ streamId, row, eventMillis, id }: Message, passOn: () => void): void {
    const [key, , fuel, note] = row
    const details = `${id} ${eventMillis < this.#levels[streamId] ? "late" : "timely"} ${note}`
    const outputs = this.#spec.hasCode
      ? this.#call({ streamId, key, eventMillis, time: eventMillis, fuel, details })
      : this.#spec.outputs.map((send) => ({ send, row, eventMillis }))
    // The row's watermark goes ahead of its outputs, as far as it makes none of them late.
    this.#advanceAheadOfRow(before(Math.min(...outputs.map((output) => output.eventMillis))))
    passOn()
    for (const output of outputs) this.#line.send(output.send, output.row, output.eventMillis)
  }

  #fire(timer: Timer): void {
    const { stream, key, trigger, eventMillis, name } = timer
    this.#advance(before(trigger))
    this.#remove((each) => each === timer)
    const fuel = fuelOfTimer(trigger, eventMillis, this.#stateOf(key))
    for (const output of this.#call({ streamId: stream.id, key, eventMillis, time: trigger, fuel, details: `${name}` }))
      this.#line.send(output.send, output.row, output.eventMillis)
  }

  #call(input: Omit<Seen, "watermarks">): Array<{ send: string; row: Row; eventMillis: number }> {
    const spec = this.#spec
    const { key, time } = input
    this.#line.calls[spec.id] = (this.#line.calls[spec.id] ?? 0) + 1
    const levels = spec.readsWatermarks ? Object.values(this.#levels) : []
    const watermarks = levels.map((level) => Math.floor(Math.ceil(level) / 1000))
    const reaction = react(spec, { ...input, watermarks }, this.#stateOf(key))
    const actions = this.#line.accept(spec.id, this.#line.results.states[spec.id], key, reaction)
    for (const action of actions) {
      const name = "cancel" in action ? action.cancel : "set" in action ? action.name : undefined
      if (name !== undefined) this.#remove((each) => each.key === key && each.name === name)
      if (!("set" in action)) continue
      const stream = spec.timers.find(({ id }) => id === action.set)!
      this.#set({ stream, key, name, trigger: action.trigger, eventMillis: action.eventMillis ?? time })
    }
    return actions.flatMap((each) =>
      "send" in each ? { ...each, eventMillis: each.eventMillis ?? input.eventMillis } : [],
    )
  }

  #remove(test: (timer: Timer) => boolean): void {
    this.#gone.push(...this.#timers.filter(test))
    this.#timers = this.#timers.filter((timer) => !test(timer))
  }

  #set(timer: Timer): void {
    const { stream, key, trigger, name } = timer
    const equal = this.#timers.find(
      (each) => each.stream === stream && each.key === key && each.trigger === trigger && each.name === name,
    )
    if (equal === undefined || !stream.deduplicates) this.#timers.push(timer)
    else equal.eventMillis = Math.min(equal.eventMillis, timer.eventMillis)
  }

  /** Brings the timer streams' watermarks up to date, and gives the next timer to fire. */
  #due(): Timer | undefined {
    const { timers: streams } = this.#spec
    this.#gone = this.#gone.filter(
      ({ stream, trigger, name }) =>
        name === undefined && this.#timers.some((each) => each.stream === stream && each.trigger <= trigger),
    )
    for (const { id } of streams) this.#levels[id] = Math.max(this.#levels[id], this.#bound(id))
    // Among one key's timers, those that collapse go first, then the named ones, and then the rest as they were set.
    const rank = ({ name, stream }: Timer): string => name ?? (stream.deduplicates ? "" : "~")
    return this.#timers
      .filter(({ stream, trigger }) => stream.watches.every(([id, delay]) => trigger <= this.#levels[id] - delay))
      .sort(
        (left, right) =>
          left.trigger - right.trigger ||
          streams.indexOf(left.stream) - streams.indexOf(right.stream) ||
          compare(left.key, right.key) ||
          compare(rank(left), rank(right)),
      )[0]
  }

  /** The earliest event time that a stream can still have, late rows aside. */
  #bound(id: string): number {
    const { inputs, parents } = this.#spec
    if (inputs.includes(id)) return this.#levels[id]
    const holding = [...this.#timers, ...this.#gone].filter(({ stream }) => stream.id === id)
    return Math.min(
      ...holding.map(({ eventMillis }) => roundDown(eventMillis, 1000)),
      ...parents[id].filter((parent) => parent !== id).map((parent) => this.#bound(parent)),
    )
  }

  #advance(cap: number): void {
    for (const id of this.#spec.outputs) this.#line.advance(id, Math.min(cap, this.#bound(id)))
  }

  #advanceAheadOfRow(cap: number): void {
    if (this.#spec.inputs.some((id) => this.#awaitsRow(id))) this.#advance(cap)
  }

  /** Whether the stream stems from an input whose watermark is only announced. */
  #awaitsRow(id: string): boolean {
    const { inputs, parents } = this.#spec
    if (inputs.includes(id)) return !Number.isInteger(this.#levels[id])
    return parents[id].some((parent) => parent !== id && this.#awaitsRow(parent))
  }

  #stateOf(key: string): number {
    return this.#line.results.states[this.#spec.id][key] ?? 0
  }
}

/** Stands before a step that takes its rows in event-time order. */
export class Sorter implements Node {
  readonly #line: Line
  readonly #step: Step
  readonly #levels: Map<string, number>
  readonly #rows: Array<Message> = []
  #told = 0

  constructor(line: Line, step: Step, { inputs }: StepSpec) {
    this.#line = line
    this.#step = step
    this.#levels = new Map(inputs.map((id) => [id, 0]))
  }

  take(event: Event, readers: ReadonlyArray<Node>): void {
    this.#line.pass(this, event, readers)
    if (!readers.includes(this)) return
    if (isMessage(event)) this.#rows.push(event)
    else this.#levels.set(event.streamId, event.level)
    const level = Math.min(...this.#levels.values())
    this.#rows.sort((left, right) => left.eventMillis - right.eventMillis)
    while (this.#rows.length > 0 && this.#rows[0].eventMillis <= level) {
      this.#tell(this.#rows[0].eventMillis)
      this.#step.take(this.#rows.shift()!, [this.#step])
    }
    this.#tell(level)
  }

  #tell(level: number): void {
    if (level <= this.#told) return
    this.#told = level
    for (const streamId of this.#levels.keys()) this.#step.take({ streamId, level }, [this.#step])
  }
}
