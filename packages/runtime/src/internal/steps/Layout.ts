import { TableSchema } from "@weir/core"
import { Plan } from "@weir/core/unstable"
import { StoreError } from "../../Errors.ts"
import type { FindRoute } from "./eventPages.ts"
import type { Route } from "./events.ts"
import { isFusable } from "./FusedPassthrough.ts"

/** One position in the line of stages. A loop's end is named after the loop's first step. */
export interface Position {
  /** No step's id has a dot, so the other stages' ids can be made from one. */
  readonly id: string
  readonly kind: "sorter" | "step" | "loopEnd"
  readonly step: Plan.Step
}

/** Stages that have to finish with one event before they get the next, because a later one feeds an earlier one. */
export interface LoopSpan {
  readonly start: number
  /** The position of its end. */
  readonly end: number
}

const SORTER = ".sorter"

const entryOf = ({ id, code, inputs }: Plan.Step): string =>
  code?.order === "eventTime" && inputs.size > 0 ? id + SORTER : id

/** Where each step stands in the line, and which stages read each stream. */
export class Layout {
  readonly positions: ReadonlyArray<Position>
  readonly loops: ReadonlyArray<LoopSpan>
  readonly fused: ReadonlyArray<Plan.Step>
  readonly #plan: Plan.Plan
  readonly #routes = new Map<string, Route>()

  /** A passthrough among `unfused` keeps a stage, since stored messages may be waiting for it. */
  constructor(plan: Plan.Plan, unfused: ReadonlyArray<string>) {
    this.#plan = plan
    this.fused = plan.steps.filter((step) => isFusable(step) && !unfused.includes(step.id))
    const steps = plan.steps.filter((step) => step.source === undefined && !this.fused.includes(step))
    const positions: Array<Position> = []
    const loops: Array<LoopSpan> = []
    let open: { readonly start: number; readonly step: Plan.Step; last: number } | undefined
    steps.forEach((step, index) => {
      const last = this.#lastFeeder(steps, step)
      if (last >= index) open ??= { start: positions.length, step, last }
      if (entryOf(step) !== step.id) positions.push({ id: entryOf(step), kind: "sorter", step })
      positions.push({ id: step.id, kind: "step", step })
      if (open === undefined || (open.last = Math.max(open.last, last)) > index) return
      loops.push({ start: open.start, end: positions.length })
      positions.push({ id: `${open.step.id}.loop-end`, kind: "loopEnd", step: open.step })
      open = undefined
    })
    this.positions = positions
    this.loops = loops
  }

  /** The position of the stage that sends a stream's events, or -1 for a source. */
  senderOf(streamId: string): number {
    const writer = this.#writerOf(streamId)
    return this.positions.findIndex(({ id }) => id === writer?.id)
  }

  /** The way of a stream's events from its sender. Readers that stand before the sender get them from their loop's end. */
  routeOf(streamId: string): Route {
    const sender = this.senderOf(streamId)
    const readers = this.#readersOf(streamId)
    const loop = this.loops.find(({ start, end }) => start <= sender && sender < end)
    const ahead = readers.filter((position) => position > sender)
    return this.#routeThrough(streamId, ahead.length < readers.length ? [...ahead, loop!.end] : ahead)
  }

  /** The way of a stream's events from their loop's start to the readers that stand before their sender. */
  routeBack(streamId: string): Route {
    const sender = this.senderOf(streamId)
    return this.#routeThrough(
      streamId,
      this.#readersOf(streamId).filter((position) => position <= sender),
    )
  }

  routeTo(streamId: string, stageIds: ReadonlyArray<string>): Route {
    return this.#routeThrough(
      streamId,
      stageIds.map((stageId) => this.positions.findIndex(({ id }) => id === stageId)),
    )
  }

  /** For stored events. Watermarks whose readers are gone do not matter, but messages would be lost. */
  readonly findRoute: FindRoute = (streamId, readers, hasMessages) => {
    const reads = (stageId: string): boolean =>
      this.positions.some(({ id, kind, step }) => id === stageId && (kind === "loopEnd" || step.inputs.has(streamId)))
    const found = readers.map((id) => (reads(id) ? id : id.replace(SORTER, "")))
    const gone = found.find((id) => !reads(id))
    if (gone === undefined || !hasMessages) return this.routeTo(streamId, found.filter(reads))
    const message = `The store holds messages of "${streamId}" that wait for "${gone.split(".")[0]}", which no longer reads them. Run the earlier pipeline until it has caught up, and change it then.`
    throw new StoreError({ reason: "Invalid", message })
  }

  /** The step that sends a stream's events, looking through fused passthroughs. */
  #writerOf(streamId: string): Plan.Step | undefined {
    const writer = this.#plan.steps.find(({ outputs }) => outputs.has(streamId))
    return writer !== undefined && this.fused.includes(writer) ? this.#writerOf([...writer.inputs.keys()][0]) : writer
  }

  /** The index of the last step whose streams this one reads, or whose table it joins. Its own tables are always current. */
  #lastFeeder(steps: ReadonlyArray<Plan.Step>, step: Plan.Step): number {
    const senders = [...step.inputs.keys()].map((id) => this.#writerOf(id))
    const joined = step.tables.filter((table) => !Plan.isWritten(table)).map(({ path }) => path)
    const fills = (other: Plan.Step): boolean =>
      other !== step && other.tables.some((table) => Plan.isWritten(table) && joined.includes(table.path))
    return steps.findLastIndex((other) => senders.includes(other) || fills(other))
  }

  #readersOf(streamId: string): Array<number> {
    return this.positions.flatMap(({ id, step }, position) =>
      id === entryOf(step) && step.inputs.has(streamId) ? [position] : [],
    )
  }

  #routeThrough(streamId: string, readers: ReadonlyArray<number>): Route {
    const name = `${streamId} ${readers}`
    if (!this.#routes.has(name)) {
      this.#routes.set(name, {
        streamId,
        idPrefix: streamId,
        schema: this.#plan.streams.get(streamId) ?? TableSchema.make([]),
        readers: this.positions.map(({ id }, position) => (readers.includes(position) ? id : undefined)),
        last: Math.max(-1, ...readers),
      })
    }
    return this.#routes.get(name)!
  }
}
