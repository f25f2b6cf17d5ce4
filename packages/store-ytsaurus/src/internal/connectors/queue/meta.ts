// Flow's `flow_queue_meta` column: a row's event time, or a heartbeat with the writer's watermark.
// The column holds whole seconds.
import { Parameters, UnixTime } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Result from "effect/Result"

export const DEFAULT_META_COLUMN = "flow_queue_meta"

export interface Meta {
  readonly eventMillis?: number | undefined
  readonly watermarkMillis?: number | undefined
  /** The row holds no message. */
  readonly isHeartbeat?: boolean | undefined
}

/** The time is at least 1, since a reader refuses 0. */
export const eventMeta = (millis: number): string => `{"event_timestamp"=${Math.max(1, Math.floor(millis / 1000))}u;}`

export const heartbeatMeta = (millis: number): string =>
  `{"event_watermark"=${Math.floor(millis / 1000)}u;"pure_heartbeat"=%true;}`

const isSeconds = (value: unknown): boolean =>
  (typeof value === "bigint" || Number.isInteger(value)) && Number(value) >= 0

/** The failure says what is wrong with it. */
export const parseMeta = (text: string): Result.Result<Meta, string> => {
  const value = Yson.withoutAttributes(Result.getOrNull(Yson.parse(text)))
  if (!Yson.isMap(value)) return Result.fail("it is not a map")
  const field = (name: string): unknown => Parameters.toPlain(value.get(name) ?? null) ?? undefined
  const [time, watermark] = [field("event_timestamp"), field("event_watermark")]
  const deltas = field("event_timestamp_deltas") ?? []
  const isHeartbeat = field("pure_heartbeat") ?? false
  if (!Array.isArray(deltas) || !deltas.every(isSeconds))
    return Result.fail("event_timestamp_deltas is not a list of seconds")
  if (typeof isHeartbeat !== "boolean") return Result.fail("pure_heartbeat is not a boolean")
  if (!isSeconds(watermark ?? 0)) return Result.fail("event_watermark is not a time in seconds")
  const eventTime = time === undefined ? undefined : Number(time) + Number(deltas[0] ?? 0)
  if (eventTime !== undefined && !(isSeconds(time) && eventTime > 0 && eventTime <= UnixTime.max)) {
    return Result.fail("event_timestamp is not a time in seconds")
  }
  return Result.succeed({
    eventMillis: eventTime === undefined ? undefined : eventTime * 1000,
    watermarkMillis: watermark === undefined ? undefined : Math.min(Number(watermark), UnixTime.max) * 1000,
    isHeartbeat,
  })
}
