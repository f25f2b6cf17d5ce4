// The replay's streams: a list of waiting messages for each reader, and of all rows for each output.
import { type Cell, TableSchema } from "@weir/core"
import { type Batch, EventTime, Plan } from "@weir/core/unstable"
import { notExactlyOnce } from "./Finding.ts"
import { rowText } from "./text.ts"

export interface Sent {
  readonly streamId: string
  readonly row: Cell.Row
  /** Unset where it depends on when the engine got to it. */
  readonly eventTime: number | undefined
}

export interface OutputRow {
  readonly line: string
  /** The index of the history's entry that gave it. */
  readonly entry: number
}

const FUTURE_SECONDS = 24 * 60 * 60

/** 0 for a row whose column has no usable time. */
const eventTimeOf = (step: Plan.Step, { streamId, row, eventTime }: Sent): number | undefined => {
  if (step.eventTime === undefined) return eventTime
  try {
    return Math.max(1, Math.floor(EventTime.reader(step.eventTime, step.outputs.get(streamId)!)(row) / 1000))
  } catch {
    return 0
  }
}

/** Whether a source must refuse this output. */
export const hasBadTime = (step: Plan.Step, sent: Sent, nowMillis: number): boolean => {
  const time = eventTimeOf(step, sent) ?? 1
  return step.source !== undefined && (time === 0 || (!step.capsEventTime && time > nowMillis / 1000 + FUTURE_SECONDS))
}

export class Streams {
  readonly outputs: ReadonlyMap<string, Array<OutputRow>>
  entry = 0
  readonly #plan: Plan.Plan
  /** By computation and stream. */
  readonly #waiting = new Map<string, Array<Sent>>()

  constructor(plan: Plan.Plan) {
    this.#plan = plan
    this.outputs = new Map(plan.outputs.map((id) => [id, []]))
  }

  /** Passthroughs run no code, so the history does not say how one of them has merged its inputs. */
  isInOrder(streamId: string): boolean {
    const writer = Plan.writerOf(this.#plan, streamId)
    if (writer === undefined || writer.code !== undefined) return true
    const inputs = Plan.inputStreamsOf(writer)
    return inputs.length <= 1 && inputs.every((id) => this.isInOrder(id))
  }

  send(writer: Plan.Step, sent: Sent): void {
    const { streamId, row } = sent
    const eventTime = writer.capsEventTime ? undefined : eventTimeOf(writer, sent)
    this.outputs.get(streamId)?.push({ line: rowText(writer.outputs.get(streamId)!, row), entry: this.entry })
    for (const reader of Plan.readersOf(this.#plan, streamId)) this.deliver(reader, { streamId, row, eventTime })
  }

  deliver(reader: Plan.Step, sent: Sent): void {
    if (reader.code !== undefined) return void this.#waitingFor(reader, sent.streamId).push(sent)
    const from = reader.inputs.get(sent.streamId)!
    for (const [streamId, { columns }] of reader.outputs) {
      if (!reader.dependencies.get(streamId)!.includes(sent.streamId)) continue
      const row = columns.map(({ name }) => sent.row[TableSchema.indexOf(from, name)] ?? null)
      this.send(reader, { streamId, row, eventTime: sent.eventTime })
    }
  }

  /** Throws unless this is the message that is due. */
  take(reader: Plan.Step, { streamId, row, eventTime }: Batch.Message): void {
    const waiting = this.#waitingFor(reader, streamId)
    const schema = reader.inputs.get(streamId)!
    const text = rowText(schema, row)
    const index = waiting.findIndex(
      (sent) => (sent.eventTime ?? eventTime) === eventTime && rowText(schema, sent.row) === text,
    )
    const isSkipping = index > 0 && (reader.source !== undefined || this.isInOrder(streamId))
    if (index >= 0 && !isSkipping) return void waiting.splice(index, 1)
    const problem = isSkipping
      ? `before ${rowText(schema, waiting[0].row)}, which is lost or out of order`
      : "which was never sent, or has been handled already"
    throw notExactlyOnce(`"${reader.id}" is given ${text} of "${streamId}", with event time ${eventTime}, ${problem}.`)
  }

  /** Throws if a message still waits. */
  checkDrained(): void {
    for (const reader of this.#plan.steps) {
      for (const [streamId, schema] of reader.inputs) {
        const [lost] = this.#waitingFor(reader, streamId)
        if (lost) throw notExactlyOnce(`"${reader.id}" is never given ${rowText(schema, lost.row)} of "${streamId}".`)
      }
    }
  }

  #waitingFor({ id }: Plan.Step, streamId: string): Array<Sent> {
    const name = `${id}/${streamId}`
    return this.#waiting.get(name) ?? this.#waiting.set(name, []).get(name)!
  }
}
