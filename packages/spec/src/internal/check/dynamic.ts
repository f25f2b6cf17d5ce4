// The dynamic spec must tune only what exists.
import { Names } from "@weir/core/unstable"
import type * as Model from "../../unstable/Model.ts"
import type { Path } from "../paths.ts"
import { quote } from "../wording.ts"
import type { Checker } from "./Checker.ts"
import { checkStateName } from "./names.ts"
import { STATE_FIELDS } from "./states.ts"

/** `path` leads to a map by id in both specs. */
const checkTuned = (checker: Checker, path: Path, tuned: ReadonlyArray<string>, declared: object): void => {
  if (checker.isLost(["spec", ...path])) return
  const ids = Object.keys(declared)
  for (const id of tuned.filter((each) => !ids.includes(each))) {
    const message = `${quote(id)} is not in the static spec's ${quote(path[path.length - 1])}, so this has no effect.`
    checker.unparseable(["dynamic_spec", ...path, id], `${message} ${Names.hint(id, ids)}`)
  }
}

const checkThrottlers = (checker: Checker, path: Path, dynamic: Model.DynamicComputationSpec): void => {
  const { throttlers } = checker.config.value.dynamic_spec
  for (const unit of ["rows", "bytes"] as const) {
    const [idField, classField] = [`input_${unit}_throttler_id`, `input_${unit}_throttler_class_id`] as const
    const [id, classId] = [dynamic[idField], dynamic[classField]]
    if (id === undefined) {
      if (classId === undefined || checker.isLost([...path, idField])) continue
      checker.error([...path, classField], `${quote(classField)} needs ${quote(idField)}. Add that, or remove this.`)
    } else if (checker.isLost(["dynamic_spec", "throttlers", id, "classes"])) {
      continue
    } else if (!(id in throttlers)) {
      const hint = Names.hint(id, Object.keys(throttlers))
      checker.error([...path, idField], `The throttler ${quote(id)} is not in "throttlers". ${hint}`)
    } else if (classId !== undefined && !(classId in throttlers[id].classes)) {
      const hint = Names.hint(classId, Object.keys(throttlers[id].classes))
      checker.error([...path, classField], `The throttler ${quote(id)} has no class ${quote(classId)}. ${hint}`)
    }
  }
  const shared = dynamic.input_bytes_throttler_id
  if (shared !== undefined && shared === dynamic.input_rows_throttler_id) {
    const message = `The throttler ${quote(shared)} cannot meter both rows and bytes. Declare one for each.`
    checker.error([...path, "input_bytes_throttler_id"], message)
  }
}

const checkComputation = (checker: Checker, id: string, dynamic: Model.DynamicComputationSpec): void => {
  const path = ["dynamic_spec", "computations", id]
  const declared: Model.ComputationSpec | undefined = checker.spec.computations[id]
  for (const field of ["source_streams", "sinks", "key_visitor_streams", ...STATE_FIELDS] as const) {
    const isState = STATE_FIELDS.some((each) => each === field)
    const ids = Object.keys(dynamic[field]).filter(
      (name) => !isState || checkStateName(checker, [...path, field, name], name),
    )
    if (declared !== undefined) checkTuned(checker, ["computations", id, field], ids, declared[field])
  }
  for (const name of Object.keys(dynamic.state_manager.format_overrides)) {
    checkStateName(checker, [...path, "state_manager", "format_overrides", name], name)
  }
  checkThrottlers(checker, path, dynamic)
}

export const checkDynamic = (checker: Checker): void => {
  const dynamic = checker.config.value.dynamic_spec
  for (const field of ["computations", "resources"] as const) {
    checkTuned(checker, [field], Object.keys(dynamic[field]), checker.spec[field])
  }
  for (const [id, computation] of Object.entries(dynamic.computations)) checkComputation(checker, id, computation)
}
