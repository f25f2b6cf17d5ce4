// How the model hands events from node to node, and round a loop.
import type { Reaction, Row, StepSpec } from "./programs.ts"

/** The rows of every stream, the state of every step by key, and the dead letters of every step. */
export interface Results {
  readonly streams: Record<string, Array<Row>>
  readonly states: Record<string, Record<string, number>>
  readonly deadLetters: Record<string, number>
}

export interface Message {
  readonly streamId: string
  readonly row: Row
  readonly eventMillis: number
  readonly id: string
}

/** Half a millisecond below a time, it announces that time: the row that brings it is still to come. */
interface Watermark {
  readonly streamId: string
  readonly level: number
}

export type Event = Message | Watermark

/** Gets every event that it or a later node reads, with the nodes that have yet to read it. */
export interface Node {
  take(event: Event, readers: ReadonlyArray<Node>): void
}

const ROUND = 1000

export const isMessage = (event: Event): event is Message => "row" in event
export const before = (time: number): number => time - 0.5
export const roundDown = (time: number, unit: number): number => time - (time % unit)

/** The nodes in their order, and the sending ends of all streams. */
export class Line {
  readonly results: Results = { streams: {}, states: {}, deadLetters: {} }
  readonly calls: Record<string, number> = {}
  readonly nodes: Array<Node> = []
  readonly levels: Record<string, number> = {}
  /** By stream. */
  readonly senders = new Map<string, Node>()
  readonly readers = new Map<string, Array<Node>>()
  readonly fused: Array<StepSpec> = []

  /** Hands an event to the node after `from`, or to the first one. */
  pass(from: Node | undefined, event: Event, readers: ReadonlyArray<Node>): void {
    const others = readers.filter((reader) => reader !== from)
    if (others.length > 0) this.nodes[this.nodes.indexOf(from!) + 1].take(event, others)
  }

  send(streamId: string, row: Row, eventMillis: number): void {
    const id = `${streamId}:${this.results.streams[streamId].push(row)}`
    this.#emit({ streamId, row, eventMillis, id })
    for (const output of this.#copiesOf(streamId)) this.send(output, row, eventMillis)
  }

  advance(streamId: string, level: number): void {
    if (level <= this.levels[streamId]) return
    this.levels[streamId] = level
    this.#emit({ streamId, level })
    for (const output of this.#copiesOf(streamId)) this.advance(output, level)
  }

  /** Keeps a call's state, or its dead letter, and gives the actions that take effect. */
  accept(
    stepId: string,
    states: Record<string, number>,
    key: string,
    { state, actions, fails }: Reaction,
  ): Reaction["actions"] {
    if (fails) this.results.deadLetters[stepId] = (this.results.deadLetters[stepId] ?? 0) + 1
    else if (state === 0) delete states[key]
    else states[key] = state
    return fails ? [] : actions
  }

  senderOf(streamId: string): Node | undefined {
    const copied = this.fused.find(({ outputs }) => outputs.includes(streamId))
    return copied === undefined ? this.senders.get(streamId) : this.senderOf(copied.inputs[0])
  }

  /** The readers of a stream that do not stand after its sender. */
  readersBehind(streamId: string): Array<Node> {
    const sender = this.nodes.indexOf(this.senderOf(streamId)!)
    return this.readers.get(streamId)!.filter((reader) => this.nodes.indexOf(reader) <= sender)
  }

  #emit(event: Event): void {
    const sender = this.senderOf(event.streamId)
    const behind = this.readersBehind(event.streamId)
    const ahead = this.readers.get(event.streamId)!.filter((reader) => !behind.includes(reader))
    const loopEnd = this.nodes.slice(this.nodes.indexOf(sender!)).find((node) => node instanceof LoopEnd)
    this.pass(sender, event, behind.length > 0 ? [...ahead, loopEnd!] : ahead)
  }

  #copiesOf(streamId: string): Array<string> {
    return this.fused.flatMap(({ inputs, outputs }) => (inputs[0] === streamId ? outputs : []))
  }
}

/** Lets events into a loop, and after each round sends round what has come back. */
export class LoopStart implements Node {
  readonly feedback: Array<Event> = []
  takesLargeRounds = false
  readonly #line: Line
  #messages = 0

  constructor(line: Line) {
    this.#line = line
  }

  take(event: Event, readers: ReadonlyArray<Node>): void {
    this.#line.pass(this, event, readers)
    if (!this.takesLargeRounds || (isMessage(event) && ++this.#messages % ROUND === 0)) this.endRound()
  }

  endRound(): void {
    for (const event of this.feedback) this.#line.pass(this, event, this.#line.readersBehind(event.streamId))
    this.feedback.length = 0
  }
}

export class LoopEnd implements Node {
  readonly #line: Line
  readonly #start: LoopStart

  constructor(line: Line, start: LoopStart) {
    this.#line = line
    this.#start = start
  }

  take(event: Event, readers: ReadonlyArray<Node>): void {
    if (readers.includes(this)) this.#start.feedback.push(event)
    this.#line.pass(this, event, readers)
  }
}
