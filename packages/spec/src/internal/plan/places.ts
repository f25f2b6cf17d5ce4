import type { Plan } from "@weir/core/unstable"
import type { Path } from "../paths.ts"
import { declaration } from "./declarations.ts"

const FIELDS = {
  step: [],
  key: ["group_by_schema"],
  outputs: ["output_stream_ids"],
  idle: ["watermark_strategy", "watermark_generator", "idle_partitions"],
}

/** Where a config declares a part of its plan. */
export const pathOf = (place: Plan.Place): Path => {
  if (place.part === "pipeline") return ["spec"]
  if ("table" in place) {
    const { computationId, kind, stateName } = place.table
    const state = ["spec", "computations", computationId, ...declaration(kind, stateName)]
    return place.part === "table" ? [...state, "parameters", "path"] : state
  }
  const fields = place.part === "source" ? ["source_streams", place.sourceId] : FIELDS[place.part]
  return ["spec", "computations", place.stepId, ...fields]
}
