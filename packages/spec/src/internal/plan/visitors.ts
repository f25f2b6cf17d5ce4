import { Names, type Plan } from "@weir/core/unstable"
import * as Duration from "effect/Duration"
import type * as Model from "../../unstable/Model.ts"
import { keyVisitor } from "../model/dynamic.ts"
import { quote } from "../wording.ts"
import { internalStatesOf } from "./declarations.ts"
import type { Findings } from "./Findings.ts"

export const visitorsOf = (
  spec: Model.ComputationSpec,
  dynamic: Model.DynamicComputationSpec,
  report: Findings,
): Array<Plan.Visitor> =>
  Object.entries(spec.key_visitor_streams).map(([streamId, { names, external_names }]) => {
    const known = internalStatesOf(spec)
    const internal = names?.map((name) => name.replace(/^\//, "")) ?? (external_names === undefined ? known : [])
    for (const name of internal.filter((each) => !known.includes(each))) {
      report.error(
        ["key_visitor_streams", streamId, "names"],
        `There is no internal state ${quote(name)}. ${Names.hint(name, known)}`,
      )
    }
    for (const name of external_names ?? []) {
      if (spec.external_state_joiners[name]?.join_on.key_schema_override === undefined) continue
      report.error(
        ["key_visitor_streams", streamId, "external_names"],
        `${quote(name)} has a key of its own in "key_schema_override", so it cannot be visited. Remove it from this list.`,
      )
    }
    const stateNames = [...internal, ...(external_names ?? [])]
    if (stateNames.length === 0) {
      report.warning(
        ["key_visitor_streams", streamId],
        `"${streamId}" has no state to visit. List some in "external_names".`,
      )
    }
    const settings = dynamic.key_visitor_streams[streamId] ?? keyVisitor.fallback
    return {
      streamId,
      stateNames,
      periodMillis: Duration.toMillis(settings.period),
      rowsPerScan: Math.min(settings.max_scan_rows_per_iteration, settings.buffer_row_limit),
      finite: settings.finite,
      fullFinalPass: settings.full_final_pass,
    }
  })
