// Finds the table behind each state of a computation.
import { Column, Key, Parameters, StateDescriptors, TableSchema } from "@weir/core"
import { Names, Plan } from "@weir/core/unstable"
import type { Yson } from "@weir/yson"
import * as Duration from "effect/Duration"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type * as Model from "../../unstable/Model.ts"
import * as RichPath from "../../unstable/RichPath.ts"
import { type Path, valueAt } from "../paths.ts"
import { quote } from "../wording.ts"
import {
  checkDeclared,
  checkFormat,
  declaration,
  descriptorOf,
  internalStatesOf,
  type Subject,
} from "./declarations.ts"

const PARTITION_KEY = Column.toSchema({ partition: Column.String })

/** A source's messages are keyed by the partition that they came from. */
export const keySchemaOf = (spec: Model.ComputationSpec): TableSchema.TableSchema =>
  Object.keys(spec.source_streams).length > 0 && spec.group_by_schema.columns.length === 0
    ? PARTITION_KEY
    : spec.group_by_schema

const externalTable = (
  subject: Subject,
  kind: "external" | "joined",
  stateName: string,
  className: string,
  parameters: Yson.Dictionary,
  key: TableSchema.TableSchema,
): Array<Plan.Table> => {
  const { id, report } = subject
  const place = declaration(kind, stateName)
  const messageType = checkFormat(subject, kind, stateName, className, parameters)
  const path = RichPath.parse(parameters.get("path") ?? null)
  if (Result.isFailure(path)) {
    report.error([...place, "parameters"], `The state ${quote(stateName)} needs its table in parameters.path.`)
    return []
  }
  const values =
    messageType === undefined ? descriptorOf(subject, kind, stateName)?.schema : StateDescriptors.protoSchema
  for (const { name } of values?.columns ?? []) {
    if (TableSchema.indexOf(key, name) < 0) continue
    const advice = "A state holds value columns only; read this one from the key."
    report.error(place, `Column ${quote(name)} of the state ${quote(stateName)} is a key column. ${advice}`)
  }
  const cluster = kind === "joined" ? path.success.cluster : undefined
  return [{ kind, computationId: id, stateName, path: path.success.path, cluster, key, values, messageType }]
}

const ttlOf = (parameters: Yson.Dictionary | undefined): Plan.Table["ttl"] => {
  const millis = (field: string): number | undefined => {
    const given = Parameters.toPlain(valueAt(parameters ?? null, ["cache", field]) ?? null)
    return Option.getOrUndefined(Option.map(Schema.decodeUnknownOption(Parameters.Duration)(given), Duration.toMillis))
  }
  const rows = millis("ttl") ?? 0
  return { rows, misses: millis("miss_ttl") ?? rows }
}

const joinOnOf = ({ key_schema_override, key_provider_streams }: Model.JoinOn): Plan.Table["joinOn"] => ({
  key: key_schema_override,
  streams: key_provider_streams,
})

const joinedKey = (
  { report }: Subject,
  place: Path,
  join: Model.JoinOn,
  own: TableSchema.TableSchema,
): TableSchema.TableSchema => {
  const layout = join.key_schema_override && Key.layout(join.key_schema_override)
  for (const { path, message } of layout && Result.isFailure(layout) ? layout.failure : []) {
    report.error([...place, "join_on", "key_schema_override", ...path], message)
  }
  return join.key_schema_override ?? own
}

const stateJoinerTable = (
  subject: Subject,
  stateName: string,
  joiner: Model.StateJoinerSpec,
  key: TableSchema.TableSchema,
): Array<Plan.Table> => {
  const { pipeline, config, id, report } = subject
  const place = declaration("joinedInternal", stateName)
  const target = config.spec.computations[joiner.computation_id]
  if (target === undefined) return []
  // The spec spells an internal state with a leading slash here, and without one where it is declared.
  const name = joiner.state_name.replace(/^\//, "")
  const known = internalStatesOf(target)
  if (!known.includes(name)) {
    report.error(
      [...place, "state_name"],
      `"${joiner.computation_id}" has no internal state ${quote(name)}. ${Names.hint(name, known)}`,
    )
  }
  const computed = (schema: TableSchema.TableSchema): string =>
    schema.columns.map((column) => column.expression !== undefined).join()
  if (computed(joinedKey(subject, place, joiner.join_on, key)) !== computed(keySchemaOf(target))) {
    report.error(
      place,
      `The key of ${quote(stateName)} must have its computed columns where "${joiner.computation_id}" has.`,
    )
  }
  const ttl = Duration.toMillis(
    config.dynamic_spec.computations[id].state_joiners[stateName]?.cache.ttl ?? Duration.zero,
  )
  const path = Plan.internalPath(pipeline.name, joiner.computation_id, name)
  const values = StateDescriptors.internalSchema
  return [
    {
      kind: "joinedInternal",
      computationId: id,
      stateName,
      path,
      key: keySchemaOf(target),
      values,
      joinOn: joinOnOf(joiner.join_on),
      ttl: { rows: ttl, misses: ttl },
    },
  ]
}

export const tablesOf = (subject: Subject): Array<Plan.Table> => {
  const { pipeline, config, id, report } = subject
  const spec = config.spec.computations[id]
  const key = keySchemaOf(spec)
  checkDeclared(subject, spec)
  const tables: Array<Plan.Table> = [
    ...Object.entries(spec.external_state_managers).flatMap(([name, manager]) =>
      externalTable(subject, "external", name, manager.external_state_manager_class_name, manager.parameters, key),
    ),
    ...Object.entries(spec.external_state_joiners).flatMap(([name, joiner]) => {
      const joinKey = joinedKey(subject, declaration("joined", name), joiner.join_on, key)
      const ttl = ttlOf(config.dynamic_spec.computations[id].external_state_joiners[name]?.parameters)
      const tables = externalTable(
        subject,
        "joined",
        name,
        joiner.external_state_joiner_class_name,
        joiner.parameters,
        joinKey,
      )
      return tables.map((table) => ({ ...table, joinOn: joinOnOf(joiner.join_on), ttl }))
    }),
    ...Object.entries(spec.state_joiners).flatMap(([name, joiner]) => stateJoinerTable(subject, name, joiner, key)),
    ...internalStatesOf(spec).map((stateName): Plan.Table => {
      const path = Plan.internalPath(pipeline.name, id, stateName)
      return { kind: "internal", computationId: id, stateName, path, key, values: StateDescriptors.internalSchema }
    }),
  ]
  for (const { kind, stateName } of tables.filter((table) => table.key.columns.length === 0)) {
    report.error(declaration(kind, stateName), `"${id}" has state, so it needs a group_by_schema.`)
  }
  return tables
}
