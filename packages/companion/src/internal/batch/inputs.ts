// Turns the messages, timers and visits of a request into the inputs of the batch function.
import { type Cell, type Key, LogicalType, TableSchema, UnixTime } from "@weir/core"
import type { Batch } from "@weir/core/unstable"
import { ByteString } from "@weir/yson"
import type { Stream, Streams } from "../Job.ts"
import { refuse, rethrowAt } from "../refusal.ts"
import * as Wire from "../wire/messages.ts"
import type { BatchKeys } from "./BatchKeys.ts"

/** Flow counts seconds, and its "infinity" is far beyond what a handler may compute with. */
export const toMillis = (time: Wire.Long): number => Math.min(Wire.toNumber(time), UnixTime.max) * 1000

/** A reply can name a parent only by one of these, and so never an unknown one. */
export class WireInput implements Batch.Input {
  readonly idBytes: Buffer
  readonly streamId: string
  readonly key: Key.Key
  readonly eventMillis: number
  readonly systemMillis: number

  constructor(given: Pick<Wire.Visit, "id" | "eventTime" | "systemTime">, streamId: string, key: Key.Key) {
    this.idBytes = given.id
    this.streamId = streamId
    this.key = key
    this.eventMillis = toMillis(given.eventTime)
    this.systemMillis = toMillis(given.systemTime)
  }

  get id(): string {
    return ByteString.fromBytes(this.idBytes)
  }
}

class WireMessage extends WireInput implements Batch.Message {
  row: Cell.Row = []
}

class WireTimer extends WireInput implements Batch.Timer {
  triggerMillis = 0
}

/** For a message in an earlier version of its stream's schema. Columns go by name. */
const upgrade = (row: Cell.Row, from: Stream, to: Stream): Cell.Row =>
  to.rows.schema.columns.map(({ name, type }) => {
    const index = TableSchema.indexOf(from.rows.schema, name)
    const earlier = from.rows.schema.columns[index]?.type ?? type
    if (LogicalType.wireType(earlier) === LogicalType.wireType(type)) return row[index] ?? null
    return refuse(`its column "${name}" is ${LogicalType.format(earlier)}, but is now ${LogicalType.format(type)}`)
  })

const each = <Given, A>(
  kind: string,
  list: ReadonlyArray<Given>,
  idOf: (given: Given) => Buffer,
  read: (given: Given) => A,
): Array<A> =>
  list.map((given) => {
    try {
      return read(given)
    } catch (error) {
      return rethrowAt(`the ${kind} ${JSON.stringify(ByteString.fromBytes(idOf(given)))}`, error)
    }
  })

export const readInputs = (
  request: Wire.ProcessBatchRequest,
  streams: Streams,
  keys: BatchKeys,
): Required<Pick<Batch.Request, "messages" | "timers" | "visits">> => {
  const readMessage = ({ message, key }: Wire.KeyedMessage): WireMessage => {
    const number = Wire.toNumber(message.streamNumber)
    const stream = streams.byNumber.get(number) ?? refuse(`no stream of the job has its stream_spec_id, ${number}`)
    const latest = streams.byId.get(stream.id)!
    const input = new WireMessage(message, stream.id, keys.add(key))
    const row = stream.rows.decode(message.payload)
    input.row = stream === latest ? row : upgrade(row, stream, latest)
    return input
  }
  const readTimer = (timer: Wire.Timer): WireTimer => {
    const input = new WireTimer(timer, timer.streamId.toString(), keys.add(timer.key))
    input.triggerMillis = toMillis(timer.trigger)
    return input
  }
  const readVisit = (visit: Wire.Visit): WireInput =>
    new WireInput(visit, visit.streamId.toString(), keys.add(visit.key))
  return {
    messages: each("message", request.messages, ({ message }) => message.id, readMessage),
    timers: each("timer", request.timers, ({ id }) => id, readTimer),
    visits: each("visit", request.visits, ({ id }) => id, readVisit),
  }
}
