// Reads a computation's event time, watermarks and timers, and checks what the engine needs beyond Flow's own rules.
import { TableSchema } from "@weir/core"
import { type Batch, EventTime, Names, type Plan } from "@weir/core/unstable"
import * as Duration from "effect/Duration"
import type * as Model from "../../unstable/Model.ts"
import type { Findings } from "./Findings.ts"

const FORMATS = {
  seconds: "seconds",
  milli_seconds: "milliseconds",
  micro_seconds: "microseconds",
  iso8601: "iso8601",
} as const

/** Dots in `column` lead to a nested field, unless an output has a column of that very name. */
export const eventTimeOf = (
  spec: Model.ComputationSpec,
  outputs: ReadonlyArray<TableSchema.TableSchema>,
): Plan.TimeField | undefined => {
  const { column, format } = spec.watermark_strategy.event_timestamp_assigner
  if (column === undefined) return undefined
  const isWhole = outputs.some((schema) => TableSchema.indexOf(schema, column) >= 0)
  return { path: isWhole ? [column] : column.split("."), format: FORMATS[format] }
}

export const sourceSettingsOf = (spec: Model.ComputationSpec): Plan.SourceSettings | undefined => {
  if (Object.keys(spec.source_streams).length === 0) return undefined
  const { watermark_generator: generator, watermark_alignment: alignment } = spec.watermark_strategy
  const { out_of_orderness_bound: bound, use_source_watermark, idle_partitions: idle } = generator!
  return {
    latenessMillis: Duration.toMillis(bound),
    resolutionMillis: 1000,
    usesSourceWatermark: use_source_watermark,
    idle: idle && { afterMillis: Duration.toMillis(idle.duration), maxRatio: idle.max_ratio },
    alignment: alignment && { group: alignment.group_name, driftMillis: Duration.toMillis(alignment.drift_bound) },
  }
}

const checkAssigner = (spec: Model.ComputationSpec, { outputs }: Batch.Setup, report: Findings): void => {
  const rule = eventTimeOf(spec, [...outputs.values()])
  if (rule === undefined) return
  for (const [id, schema] of outputs) {
    const problem = EventTime.problemOf(rule, schema)
    if (problem === undefined) continue
    const implied = EventTime.formatOf(rule.path, schema)
    const fitting = Object.entries(FORMATS).find(([, format]) => format === implied)
    const advice = fitting ? ` Set format = ${fitting[0]}.` : ""
    report.error(["watermark_strategy", "event_timestamp_assigner", "column"], `Stream "${id}": ${problem}${advice}`)
  }
}

/** The streams whose watermarks decide when a timer is due. */
export const watchedStreams = (spec: Model.ComputationSpec, timerId: string): ReadonlyArray<string> => {
  const { streams, streams_with_delays } = spec.timer_streams[timerId]
  const ids = streams_with_delays ? Object.keys(streams_with_delays) : (streams ?? spec.streams_dependency[timerId])
  // Its own watermark waits for its timers, which could then never fire. That of a key visitor is the present.
  return ids.filter((id) => id !== timerId && spec.key_visitor_streams[id] === undefined)
}

export const timerStreamsOf = (spec: Model.ComputationSpec): Array<Plan.TimerStream> =>
  Object.entries(spec.timer_streams).map(([id, timer]) => ({
    id,
    timeType: timer.time_type,
    watches: new Map(
      watchedStreams(spec, id).map((each) => [
        each,
        Duration.toMillis(timer.streams_with_delays?.[each] ?? Duration.zero),
      ]),
    ),
    deduplicates: timer.deduplicate_equal_timestamps,
  }))

export const checkTime = (spec: Model.ComputationSpec, setup: Batch.Setup, report: Findings): void => {
  checkAssigner(spec, setup, report)
  const local = [...spec.input_stream_ids, ...setup.timerStreams]
  for (const timerId of setup.timerStreams) {
    if (spec.timer_streams[timerId].time_type === "current_time") continue
    for (const id of watchedStreams(spec, timerId).filter((each) => !local.includes(each))) {
      const hint = Names.hint(id, local)
      report.error(
        ["timer_streams", timerId],
        `Timer "${timerId}" watches "${id}", which is not an input or a timer of its computation. ${hint}`,
      )
    }
  }
}
