// The replay's streams: a list of waiting messages for each reader, and of all rows for each output.
import { type Cell, TableSchema, UnixTime } from "@weir/core"
import type { Batch } from "@weir/core/unstable"
import type { Plan } from "@weir/spec"
import { notExactlyOnce } from "./Finding.ts"
import { outputsOf, readersOf } from "./Subject.ts"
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

const READERS = { seconds: UnixTime.make, milli_seconds: UnixTime.fromMillis, iso8601: UnixTime.parse }

const FUTURE_SECONDS = 24 * 60 * 60

/** 0 for a row whose column has no usable time. */
const eventTimeOf = ({ spec, setup }: Plan.Step, { streamId, row, eventTime }: Sent): number | undefined => {
  const { column, format } = spec.watermark_strategy.event_timestamp_assigner
  if (column === undefined) return eventTime
  try {
    return READERS[format](row[TableSchema.indexOf(setup.outputs.get(streamId)!, column)] as never)
  } catch {
    return 0
  }
}

const isCapped = ({ spec }: Plan.Step): boolean =>
  spec.watermark_strategy.event_timestamp_assigner.limit_by_system_timestamp

/** Whether a source must refuse this output. */
export const hasBadTime = (step: Plan.Step, sent: Sent, nowMillis: number): boolean => {
  const time = eventTimeOf(step, sent) ?? 1
  return step.setup.isSource === true && (time === 0 || (!isCapped(step) && time > nowMillis / 1000 + FUTURE_SECONDS))
}

export class Streams {
  readonly outputs: ReadonlyMap<string, Array<OutputRow>>
  entry = 0
  readonly #plan: Plan.Plan
  /** By computation and stream. */
  readonly #waiting = new Map<string, Array<Sent>>()

  constructor(plan: Plan.Plan) {
    this.#plan = plan
    this.outputs = new Map(outputsOf(plan).map((id) => [id, []]))
  }

  /** Passthroughs run no code, so the history does not say how one of them has merged its inputs. */
  isInOrder(streamId: string): boolean {
    const writer = this.#plan.steps.find(({ spec }) => spec.output_stream_ids.includes(streamId))
    if (writer === undefined || writer.code !== undefined) return true
    const inputs = writer.spec.input_stream_ids
    return inputs.length <= 1 && inputs.every((id) => this.isInOrder(id))
  }

  send(writer: Plan.Step, sent: Sent): void {
    const { streamId, row } = sent
    const eventTime = isCapped(writer) ? undefined : eventTimeOf(writer, sent)
    this.outputs.get(streamId)?.push({ line: rowText(writer.setup.outputs.get(streamId)!, row), entry: this.entry })
    for (const reader of readersOf(this.#plan, streamId)) this.deliver(reader, { streamId, row, eventTime })
  }

  deliver(reader: Plan.Step, sent: Sent): void {
    if (reader.code !== undefined) return void this.#waitingFor(reader, sent.streamId).push(sent)
    const from = reader.setup.inputs.get(sent.streamId)!
    for (const [streamId, { columns }] of reader.setup.outputs) {
      if (!reader.spec.streams_dependency[streamId].includes(sent.streamId)) continue
      const row = columns.map(({ name }) => sent.row[TableSchema.indexOf(from, name)] ?? null)
      this.send(reader, { streamId, row, eventTime: sent.eventTime })
    }
  }

  /** Throws unless this is the message that is due. */
  take(reader: Plan.Step, { streamId, row, eventTime }: Batch.Message): void {
    const waiting = this.#waitingFor(reader, streamId)
    const schema = reader.setup.inputs.get(streamId)!
    const text = rowText(schema, row)
    const index = waiting.findIndex(
      (sent) => (sent.eventTime ?? eventTime) === eventTime && rowText(schema, sent.row) === text,
    )
    const isSkipping = index > 0 && (reader.setup.isSource || this.isInOrder(streamId))
    if (index >= 0 && !isSkipping) return void waiting.splice(index, 1)
    const problem = isSkipping
      ? `before ${rowText(schema, waiting[0].row)}, which is lost or out of order`
      : "which was never sent, or has been handled already"
    throw notExactlyOnce(`"${reader.id}" is given ${text} of "${streamId}", with event time ${eventTime}, ${problem}.`)
  }

  /** Throws if a message still waits. */
  checkDrained(): void {
    for (const reader of this.#plan.steps) {
      for (const [streamId, schema] of reader.setup.inputs) {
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
