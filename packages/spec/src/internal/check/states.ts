// State managers, joiners, and the key visitors that sweep them.
import { LogicalType, TableSchema } from "@weir/core"
import { Names } from "@weir/core/unstable"
import type * as Model from "../../unstable/Model.ts"
import { joiners } from "../classes/builtIn.ts"
import { VISITOR_JOINER } from "../classNames.ts"
import type { Path } from "../paths.ts"
import { quote } from "../wording.ts"
import type { Checker, Computation } from "./Checker.ts"
import { checkComputedColumns, checkGroupable, isUint64 } from "./keys.ts"
import { checkStateName } from "./names.ts"
import { checkStreamAmong } from "./streams.ts"

export const STATE_FIELDS = ["external_state_managers", "external_state_joiners", "state_joiners"] as const

const KEY_PROVIDERS = ["input_stream_ids", "source_streams", "timer_streams", "key_visitor_streams"] as const

const checkJoin = (checker: Checker, computation: Computation, path: Path, join: Model.JoinOn): void => {
  const { spec } = computation
  const { key_schema_override: key, key_provider_streams: providers } = join
  const [keyPath, providersPath] = ["key_schema_override", "key_provider_streams"].map((field) => [...path, field])
  for (const stream of providers ?? []) {
    if (!checkStreamAmong(checker, computation, checker.itemOf(providersPath, stream), stream, KEY_PROVIDERS)) continue
    if (key === undefined) continue
    const rows = spec.input_stream_ids.includes(stream) ? checker.schemaOf(stream) : undefined
    if (rows !== undefined) checkGroupable(checker, keyPath, key, rows, `the stream ${quote(stream)}`)
    if (stream in spec.timer_streams && checker.isSound(computation.at("group_by_schema"))) {
      checkGroupable(checker, keyPath, key, spec.group_by_schema, `the key of the timer ${quote(stream)}`)
    }
  }
  if (key === undefined) return
  checkComputedColumns(checker, keyPath, key)
  for (const visitor of Object.keys(spec.key_visitor_streams)) {
    if (providers?.includes(visitor) === false || !checker.isSound(providersPath)) continue
    const advice = 'List only the other streams in "key_provider_streams".'
    checker.error(keyPath, `The key visitor ${quote(visitor)} cannot feed a "key_schema_override". ${advice}`)
  }
}

const checkStateJoiner = (checker: Checker, { spec, at }: Computation, name: string): void => {
  const { computation_id: targetId, state_name, join_on } = spec.state_joiners[name]
  const path = at("state_joiners", name)
  checkStateName(checker, [...path, "state_name"], state_name)
  const target = checker.computations.find(({ id }) => id === targetId)
  if (target === undefined) {
    const hint = Names.hint(targetId, Object.keys(checker.spec.computations))
    checker.error([...path, "computation_id"], `There is no computation ${quote(targetId)}. ${hint}`)
    return
  }
  if (!checker.isSound([...path, "join_on"], at("group_by_schema"), target.at("group_by_schema"))) return
  const [ours, theirs] = [join_on.key_schema_override ?? spec.group_by_schema, target.spec.group_by_schema]
  const agree =
    ours.columns.length === theirs.columns.length &&
    ours.columns.every(({ type }, index) => LogicalType.sameBase(type, theirs.columns[index].type))
  if (agree) return
  const keys = `joins by ${TableSchema.format(ours)}, but ${quote(targetId)} is keyed by ${TableSchema.format(theirs)}`
  checker.error(path, `The state joiner ${quote(name)} ${keys}. Give it a "key_schema_override" with the same types.`)
}

const checkVisitedState = (checker: Checker, { id, spec, at }: Computation, path: Path, name: string): void => {
  const names = [...Object.keys(spec.external_state_managers), ...Object.keys(spec.external_state_joiners)]
  if (names.includes(name) || checker.isLost(at(STATE_FIELDS[0])) || checker.isLost(at(STATE_FIELDS[1]))) return
  checker.error(
    path,
    `${quote(name)} is not an external state manager or joiner of ${quote(id)}. ${Names.hint(name, names)}`,
  )
}

const checkWeakName = (
  checker: Checker,
  { spec }: Computation,
  path: Path,
  name: string,
  visitor: Model.KeyVisitorSpec,
): void => {
  const className =
    name in spec.external_state_joiners ? spec.external_state_joiners[name].external_state_joiner_class_name : undefined
  const isKeyDriven =
    className === undefined
      ? name in spec.external_state_managers
      : className !== VISITOR_JOINER && joiners.has(className)
  if (visitor.external_names?.includes(name)) {
    checker.error(path, `${quote(name)} is also in "external_names". Keep it in one list.`)
  } else if (isKeyDriven) {
    checker.error(path, `${quote(name)} can be weak only if it is a visitor-driven joiner, such as ${VISITOR_JOINER}.`)
  }
}

const checkVisitors = (checker: Checker, computation: Computation): void => {
  const { spec, at } = computation
  for (const [id, visitor] of Object.entries(spec.key_visitor_streams)) {
    const pathOf = (field: string, item: string): Path => checker.itemOf(at("key_visitor_streams", id, field), item)
    if (!isUint64(spec.group_by_schema.columns[0]) && checker.isSound(at("group_by_schema"))) {
      const message = `The key visitor ${quote(id)} needs a "group_by_schema" that starts with a uint64 column, such as a hash.`
      checker.error(at("key_visitor_streams", id), message)
    }
    for (const field of ["names", "external_names", "weak_external_names"] as const) {
      for (const name of visitor[field] ?? []) {
        const path = pathOf(field, name)
        if (!checkStateName(checker, path, name) || field === "names") continue
        checkVisitedState(checker, computation, path, name)
        if (field === "weak_external_names") checkWeakName(checker, computation, path, name, visitor)
      }
    }
    for (const stream of visitor.upstream_streams ?? []) {
      checkStreamAmong(checker, computation, pathOf("upstream_streams", stream), stream, [
        "input_stream_ids",
        "source_streams",
      ])
    }
  }
}

export const checkStates = (checker: Checker, computation: Computation): void => {
  const { spec, at } = computation
  for (const field of STATE_FIELDS) {
    for (const name of Object.keys(spec[field])) checkStateName(checker, at(field, name), name)
  }
  for (const [name, joiner] of Object.entries(spec.external_state_joiners)) {
    const path = at("external_state_joiners", name)
    if (name in spec.external_state_managers) {
      checker.error(
        path,
        `${quote(name)} is both a manager and a joiner of ${quote(computation.id)}. Rename one of them.`,
      )
    }
    if (
      joiner.external_state_joiner_class_name === VISITOR_JOINER &&
      joiner.join_on.key_schema_override !== undefined
    ) {
      const message = 'This joiner follows the keys of its visitor. Remove "key_schema_override".'
      checker.error([...path, "join_on", "key_schema_override"], message)
    } else {
      checkJoin(checker, computation, [...path, "join_on"], joiner.join_on)
    }
  }
  for (const [name, joiner] of Object.entries(spec.state_joiners)) {
    checkJoin(checker, computation, at("state_joiners", name, "join_on"), joiner.join_on)
    checkStateJoiner(checker, computation, name)
  }
  checkVisitors(checker, computation)
}
