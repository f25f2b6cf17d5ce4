// What each family of computation classes allows.
import type { ComputationClass } from "../../unstable/Classes.ts"
import { quote } from "../wording.ts"
import { type Checker, type Computation, knowsStreams, streamsOf } from "./Checker.ts"

type Family = ComputationClass["family"]

const NO_ARRIVALS = ["input_stream_ids", "timer_streams", "key_visitor_streams", "external_state_managers"] as const

const FORBIDDEN = {
  transform: ["source_streams"],
  swiftMap: ["source_streams", "sinks"],
  swiftSource: NO_ARRIVALS,
  transformSource: NO_ARRIVALS,
} as const satisfies Record<Family, ReadonlyArray<string>>

const LABELS: Record<Family, string> = {
  transform: "A transform",
  swiftMap: "A swift map",
  swiftSource: "A swift source",
  transformSource: "A transform source",
}

const checkProcessor = (checker: Checker, computation: Computation, family: Family): void => {
  const { spec, at } = computation
  const feeds =
    family === "transform" ? (["input_stream_ids", "key_visitor_streams"] as const) : (["input_stream_ids"] as const)
  const hasSources = streamsOf(computation, ["source_streams"]).length > 0
  if (!hasSources && streamsOf(computation, feeds).length === 0 && knowsStreams(checker, computation, feeds)) {
    checker.error(at("input_stream_ids"), `${LABELS[family]} needs a stream in ${feeds.map(quote).join(" or ")}.`)
  }
  if (spec.watermark_strategy.watermark_alignment !== undefined) {
    const path = at("watermark_strategy", "watermark_alignment")
    checker.error(
      path,
      `${LABELS[family]} cannot have "watermark_alignment". Move it to the computation that reads the source.`,
    )
    checker.lose(path)
  }
}

const checkSwiftMap = (checker: Checker, computation: Computation): void => {
  const { spec, at } = computation
  for (const [id, timer] of Object.entries(spec.timer_streams)) {
    if (!timer.swift) continue
    checker.error(at("timer_streams", id, "swift"), 'A swift map cannot have a swift timer. Remove "swift".')
  }
}

const checkReader = (checker: Checker, computation: Computation, family: Family): void => {
  const { spec, at } = computation
  for (const [name, { join_on }] of Object.entries(spec.external_state_joiners)) {
    const path = at("external_state_joiners", name, "join_on", "key_schema_override")
    if (join_on.key_schema_override !== undefined || !checker.isSound(path)) continue
    checker.error(
      path,
      `${LABELS[family]} has no key, so the joiner ${quote(name)} needs "key_schema_override" in "join_on".`,
    )
  }
  if (family !== "transformSource") return
  const count = Object.keys(spec.source_streams).length
  if (count !== 1) checker.error(at("source_streams"), `A transform source needs exactly one source, not ${count}.`)
  if (spec.group_by_schema.columns.length > 0) {
    checker.error(at("group_by_schema"), 'A transform source has no key. Remove "group_by_schema".')
  }
}

const checkUserCode = (checker: Checker, { spec, at }: Computation, known: ComputationClass): void => {
  const hasFunction = spec.processing_function !== undefined || spec.process_function_graph !== undefined
  const needsFunction = !known.companion && !known.passthrough && !checker.isForEngine
  if (needsFunction && !hasFunction && checker.isSound(at("process_function_graph"))) {
    const message = `The class ${quote(spec.computation_class_name)} needs "processing_function" or "process_function_graph".`
    checker.unparseable(at("processing_function"), message)
  }
  if (!known.companion || known.family !== "transform") return
  for (const [name, manager] of Object.entries(spec.external_state_managers)) {
    if (manager.auto_preload) continue
    const message = 'A companion cannot load state on demand, so "auto_preload" must stay on. Remove it.'
    checker.error(at("external_state_managers", name, "auto_preload"), message)
  }
}

export const checkFamily = (checker: Checker, computation: Computation): void => {
  const { spec, at, known } = computation
  if (spec.use_compact_input_messages && spec.experimental_enable_non_uint_key) {
    const message =
      '"use_compact_input_messages" cannot go with "experimental_enable_non_uint_key". Turn one of them off.'
    checker.error(at("use_compact_input_messages"), message)
  }
  if (known === undefined) return
  const { family } = known
  for (const field of FORBIDDEN[family]) {
    if (Object.keys(spec[field]).length === 0) continue
    checker.error(
      at(field),
      `${LABELS[family]} cannot have ${quote(field)}. Move them to another computation, or change its class.`,
    )
  }
  if (family === "transform" || family === "swiftMap") checkProcessor(checker, computation, family)
  else checkReader(checker, computation, family)
  if (family === "swiftMap") checkSwiftMap(checker, computation)
  checkUserCode(checker, computation, known)
}
