// The replay's streams: the messages that each reader is owed, and the rows that each sink is.
import { type Cell, TableSchema } from "@weir/core"
import { type Batch, EventTime, Plan } from "@weir/core/unstable"
import { START_MILLIS } from "../startTime.ts"
import type { Published } from "./faultySink.ts"
import { notExactlyOnce } from "./Finding.ts"
import { Inbox } from "./Inbox.ts"
import type { Handled, Read } from "./Journal.ts"
import { outputPart } from "./Outcome.ts"
import type { Partition } from "./Scenario.ts"
import { rowText } from "./text.ts"

interface Sent {
  readonly streamId: string
  readonly row: Cell.Row
  /** Unset where it depends on when the engine got to it. */
  readonly eventMillis: number | undefined
}

/** Where a row comes from. */
interface Origin {
  /** Rows with the same path stay in order. */
  readonly path: string
  /** Set until the row has left its source step. */
  readonly partition?: Partition | undefined
}

const FUTURE_MILLIS = 24 * 60 * 60 * 1000

/** Gives 0 for a row whose column has no usable time. */
const eventMillisOf = (step: Plan.Step, { streamId, row, eventMillis }: Sent): number | undefined => {
  if (step.eventTime === undefined) return eventMillis
  try {
    return EventTime.reader(step.eventTime, step.outputs.get(streamId)!)(row)
  } catch {
    return 0
  }
}

/** Whether a source must refuse this output. */
export const hasBadTime = (step: Plan.Step, sent: Sent, nowMillis: number): boolean => {
  const time = eventMillisOf(step, sent) ?? 1
  return step.source !== undefined && (time === 0 || (!step.capsEventTime && time > nowMillis + FUTURE_MILLIS))
}

export class Streams {
  /** The index of the history's entry that is being replayed. */
  entry = 0
  readonly #plan: Plan.Plan
  readonly #sinks: ReadonlyMap<string, Inbox>
  /** By step and stream. */
  readonly #inboxes = new Map<string, Inbox>()
  /** The highest event time that each partition has given. */
  readonly #latest = new Map<Partition, number>()
  /** By step, the time of its last message that was not late. */
  readonly #lastTimes = new Map<string, number>()

  constructor(plan: Plan.Plan) {
    this.#plan = plan
    this.#sinks = new Map(plan.outputs.map((id) => [id, new Inbox()]))
  }

  read({ partition, from, to }: Read): void {
    const { source, name, rows, writeTimes } = partition
    for (let index = from; index < to; index++) {
      const sent = { streamId: source.sourceId, row: rows[index], eventMillis: writeTimes?.[index] }
      this.#deliver(source.step, sent, { path: name, partition }, false)
    }
  }

  /** Sends what a call has given. */
  send({ step, partition, hasFailed }: Handled, message: Batch.OutputMessage): void {
    const origin = { path: partition?.name ?? "", partition }
    // The dead letter of a source keeps its time, and moves no watermark.
    if (hasFailed && step.source !== undefined) this.#forward(step, message, origin.path, false)
    else this.#emit(step, message, origin, message.distribute)
  }

  /** Throws unless this is a message that is due. */
  take({ step, watermarks, takesList }: Handled, { streamId, row, eventMillis, isLate }: Batch.Message): void {
    const line = rowText(step.inputs.get(streamId)!, row)
    const refuse = (problem: string): never => {
      throw notExactlyOnce(
        `"${step.id}" is given ${line} of "${streamId}", with event time ${eventMillis} ms, ${problem}.`,
      )
    }
    const inbox = this.#inboxOf(step, streamId)
    const owed = inbox.take(line, eventMillis) ?? refuse("which was never sent, or has been handled already")
    const isSorted = step.source === undefined && step.code!.order === "eventTime"
    const skipped = isSorted ? undefined : inbox.overtaken(line)
    if (skipped !== undefined) refuse(`before ${skipped}, which is lost or out of order`)
    if (step.source !== undefined) return

    const watermark = watermarks.eventMillis[watermarks.streamIds.indexOf(streamId)]
    if (isLate && owed.isOnTime) refuse("as late, though it is within the lateness of its source")
    // A list has the watermarks of its first message.
    if (!takesList && isLate !== eventMillis < watermark) {
      refuse(`as ${isLate ? "late" : "on time"}, though the watermark is ${watermark} ms`)
    }
    if (!isSorted || isLate) return
    if (!takesList && eventMillis > watermark) refuse("before the watermark has reached it")
    if (eventMillis < (this.#lastTimes.get(step.id) ?? 0)) refuse("out of event-time order")
    this.#lastTimes.set(step.id, eventMillis)
  }

  /** Throws if a message still waits. A step that sorts may keep those whose time is in the future. */
  checkDrained(): void {
    for (const reader of this.#plan.steps) {
      for (const streamId of reader.inputs.keys()) {
        const lost = this.#inboxOf(reader, streamId).leftover(
          reader.code?.order === "eventTime" ? START_MILLIS : Infinity,
        )
        if (lost !== undefined) throw notExactlyOnce(`"${reader.id}" is never given ${lost} of "${streamId}".`)
      }
    }
  }

  /** Throws unless the sink has got each row once, in order, and after its commit. */
  checkPublished(streamId: string, published: ReadonlyArray<Published>): void {
    const inbox = this.#sinks.get(streamId)!
    const refuse = (problem: string): never => {
      throw notExactlyOnce(`${outputPart(streamId)} ${problem}.`)
    }
    for (const { row, committed } of published) {
      const line = rowText(this.#plan.streams.get(streamId)!, row)
      const owed = inbox.take(line) ?? refuse(`has ${line} more often than a replay of what was committed`)
      const skipped = inbox.overtaken(line)
      if (skipped !== undefined) refuse(`has ${line} before ${skipped}, which is lost or out of order`)
      if (owed.entry >= committed) refuse(`gets ${line} before it is committed`)
    }
    const lost = inbox.leftover(Infinity)
    if (lost !== undefined) refuse(`lacks ${lost}`)
  }

  #emit(writer: Plan.Step, sent: Sent, { path, partition }: Origin, distribute: boolean): void {
    const eventMillis = writer.capsEventTime ? undefined : eventMillisOf(writer, sent)
    let isOnTime = false
    if (partition !== undefined && eventMillis !== undefined) {
      const { latenessMillis, idle } = writer.source!
      const latest = Math.max(this.#latest.get(partition) ?? 0, eventMillis)
      this.#latest.set(partition, latest)
      isOnTime = idle === undefined && eventMillis >= latest - latenessMillis
    }
    if (distribute) this.#forward(writer, { ...sent, eventMillis }, path, isOnTime)
  }

  #forward(writer: Plan.Step, sent: Sent, path: string, isOnTime: boolean): void {
    const { streamId, row, eventMillis } = sent
    const line = rowText(writer.outputs.get(streamId)!, row)
    this.#sinks.get(streamId)?.add(path, { line, eventMillis, isOnTime, entry: this.entry })
    for (const reader of Plan.readersOf(this.#plan, streamId)) this.#deliver(reader, sent, { path }, isOnTime)
  }

  #deliver(reader: Plan.Step, sent: Sent, { path, partition }: Origin, isOnTime: boolean): void {
    const { eventMillis } = sent
    const from = reader.inputs.get(sent.streamId)!
    if (reader.code !== undefined) {
      const owed = { line: rowText(from, sent.row), eventMillis, isOnTime, entry: this.entry }
      return this.#inboxOf(reader, sent.streamId).add(path, owed)
    }
    for (const [streamId, { columns }] of reader.outputs) {
      if (!reader.dependencies.get(streamId)!.includes(sent.streamId)) continue
      const row = columns.map(({ name }) => sent.row[TableSchema.indexOf(from, name)] ?? null)
      this.#emit(reader, { streamId, row, eventMillis }, { path: `${path} ${sent.streamId}`, partition }, true)
    }
  }

  #inboxOf({ id }: Plan.Step, streamId: string): Inbox {
    const name = `${id}/${streamId}`
    return this.#inboxes.get(name) ?? this.#inboxes.set(name, new Inbox()).get(name)!
  }
}
