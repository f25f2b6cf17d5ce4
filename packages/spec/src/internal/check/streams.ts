// Who produces, declares and reads each stream.
import { TableSchema } from "@weir/core"
import { Names } from "@weir/core/unstable"
import type { Path } from "../paths.ts"
import { quote } from "../wording.ts"
import {
  ALL_STREAM_FIELDS,
  type Checker,
  type Computation,
  knowsStreams,
  STREAM_FIELDS,
  type StreamField,
  streamsOf,
} from "./Checker.ts"

/** Reports, at `path`, a stream that none of `fields` gives the computation. Gives whether one does. */
export const checkStreamAmong = (
  checker: Checker,
  computation: Computation,
  path: Path,
  stream: string,
  fields: ReadonlyArray<StreamField>,
): boolean => {
  const streams = streamsOf(computation, fields)
  if (streams.includes(stream)) return true
  if (knowsStreams(checker, computation, fields)) {
    const roles =
      fields.length === ALL_STREAM_FIELDS.length ? ["a stream"] : fields.map((field) => STREAM_FIELDS[field])
    const wanted = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(roles)
    checker.error(path, `${quote(stream)} is not ${wanted} of ${quote(computation.id)}. ${Names.hint(stream, streams)}`)
  }
  return false
}

const checkLocalIds = (checker: Checker, computation: Computation): void => {
  const roles = new Map<string, StreamField>()
  for (const field of ALL_STREAM_FIELDS) {
    for (const id of streamsOf(computation, [field])) {
      const path = field.endsWith("_ids") ? checker.itemOf(computation.at(field), id) : computation.at(field, id)
      const earlier = roles.get(id)
      const isLocal = field === "timer_streams" || field === "key_visitor_streams"
      if (earlier !== undefined) {
        const both = `${STREAM_FIELDS[earlier]} and ${STREAM_FIELDS[field]}`
        checker.error(path, `${quote(id)} is both ${both} of ${quote(computation.id)}. Rename one of them.`)
      } else if (isLocal && id in checker.spec.streams) {
        checker.error(
          path,
          `${quote(id)} is ${STREAM_FIELDS[field]}, so it cannot be in "streams". Remove it there, or rename it.`,
        )
      }
      roles.set(id, field)
    }
  }
}

const checkTimestampColumn = (checker: Checker, { spec, at }: Computation): void => {
  const { column } = spec.watermark_strategy.event_timestamp_assigner
  if (column === undefined) return
  for (const output of spec.output_stream_ids) {
    const schema = checker.schemaOf(output)
    // Dots may lead to a nested field, which the plan checks.
    if (schema === undefined || [column, column.split(".")[0]].some((name) => TableSchema.indexOf(schema, name) >= 0))
      continue
    const hint = Names.hint(column, TableSchema.names(schema))
    const message = `The stream ${quote(output)} has no column ${quote(column)} to take its event time from. ${hint}`
    checker.warning(at("watermark_strategy", "event_timestamp_assigner", "column"), message)
  }
}

export const checkLocalStreams = (checker: Checker, computation: Computation): void => {
  const { spec, at } = computation
  checkLocalIds(checker, computation)
  checkTimestampColumn(checker, computation)
  for (const [id, sink] of Object.entries(spec.sinks)) {
    for (const stream of sink.input_stream_ids) {
      const path = checker.itemOf(at("sinks", id, "input_stream_ids"), stream)
      checkStreamAmong(checker, computation, path, stream, ["output_stream_ids"])
    }
  }
  for (const stream of Object.keys(spec.input_ordering.stream_priorities)) {
    checkStreamAmong(checker, computation, at("input_ordering", "stream_priorities", stream), stream, [
      "input_stream_ids",
    ])
  }
}

const checkDeclared = (checker: Checker, path: Path, stream: string, unused: ReadonlyArray<string>): void => {
  const supplied = checker.options.streams
  if (stream in checker.spec.streams || supplied?.has(stream) || checker.isLost(["spec", "streams"])) return
  const likely = Names.closest(stream, unused)
  const hint = likely === undefined ? "" : ` Did you mean ${quote(likely)}?`
  if (supplied === undefined) {
    checker.warning(path, `The stream ${quote(stream)} is not in "streams", so code must supply its schema.${hint}`)
  } else {
    checker.error(path, `The stream ${quote(stream)} has no schema. Declare it in "streams", or in code.${hint}`)
  }
}

export const checkProducers = (checker: Checker): void => {
  const { computations } = checker
  const outputs = new Set(computations.flatMap(({ spec }) => spec.output_stream_ids))
  const declared = [...Object.keys(checker.spec.streams), ...(checker.options.streams?.keys() ?? [])]
  const unused = declared.filter((stream) => !outputs.has(stream))
  const producers = new Map<string, Computation>()
  for (const computation of computations) {
    for (const stream of computation.spec.output_stream_ids) {
      const path = checker.itemOf(computation.at("output_stream_ids"), stream)
      const other = producers.get(stream)
      if (other === undefined) {
        producers.set(stream, computation)
        checkDeclared(checker, path, stream, unused)
      } else {
        const both = `${quote(other.id)} and ${quote(computation.id)}`
        checker.error(path, `The stream ${quote(stream)} is produced by both ${both}. Give each its own output.`)
      }
    }
  }
  const knowsOutputs = computations.every(({ at }) => checker.isSound(at("output_stream_ids")))
  for (const { spec, at } of computations) {
    for (const stream of spec.input_stream_ids) {
      const path = checker.itemOf(at("input_stream_ids"), stream)
      const producer = producers.get(stream)
      if (producer === undefined && knowsOutputs) {
        const likely = Names.closest(stream, outputs)
        const advice =
          likely === undefined ? 'Add it to the "output_stream_ids" of one.' : `Did you mean ${quote(likely)}?`
        checker.error(path, `No computation produces the stream ${quote(stream)}. ${advice}`)
      } else if (producer?.spec.max_local_message_byte_size !== undefined) {
        const reason = `${quote(producer.id)} sets "max_local_message_byte_size"`
        checker.error(path, `Only sinks can read the stream ${quote(stream)}, since ${reason}. Remove that setting.`)
      }
    }
  }
}
