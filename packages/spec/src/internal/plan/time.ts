// Reads a computation's event time, watermarks and timers, and checks what the engine needs beyond Flow's own rules.
import { LogicalType, TableSchema } from "@weir/core"
import { type Batch, Names, type Plan } from "@weir/core/unstable"
import * as Duration from "effect/Duration"
import type * as Model from "../../Model.ts"
import type { Findings } from "./Findings.ts"

const FORMATS = { seconds: "seconds", milli_seconds: "milliseconds", iso8601: "iso8601" } as const

export const eventTimeOf = (spec: Model.ComputationSpec): Plan.EventTime | undefined => {
  const { column, format } = spec.watermark_strategy.event_timestamp_assigner
  return column === undefined ? undefined : { path: [column], format: FORMATS[format] }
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

const checkAssigner = (spec: Model.ComputationSpec, setup: Batch.Setup, report: Findings): void => {
  const { column, format } = spec.watermark_strategy.event_timestamp_assigner
  if (column === undefined) return
  const path = ["watermark_strategy", "event_timestamp_assigner", "column"]
  for (const [id, schema] of setup.outputs) {
    const found = schema.columns[TableSchema.indexOf(schema, column)]
    if (found === undefined) {
      const hint = Names.hint(column, TableSchema.names(schema))
      report.error(path, `Stream "${id}" has no column ${JSON.stringify(column)} to take the event time from. ${hint}`)
      continue
    }
    const wire = LogicalType.wireType(found.type)
    if (format === "iso8601" ? wire !== "string" : wire !== "int64" && wire !== "uint64") {
      const type = LogicalType.format(LogicalType.base(found.type))
      const mend =
        wire === "string"
          ? "For dates as text, set format = iso8601."
          : "Use Column.String with format = iso8601, or Column.UnixTime or Column.Datetime with format = seconds."
      report.error(
        path,
        `Column ${JSON.stringify(column)} of "${id}" is ${type}, which does not fit the format ${format}. ${mend}`,
      )
    }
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
