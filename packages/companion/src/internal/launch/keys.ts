// Flow refuses a computed key column that may be null, although its own manual writes them so.
import { LogicalType, type TableSchema } from "@weir/core"
import type { Draft, Path } from "./Draft.ts"

const requireIn = (draft: Draft, path: Path, key: TableSchema.TableSchema | undefined): void => {
  for (const [index, { type, expression }] of key?.columns.entries() ?? []) {
    if (expression === undefined || !LogicalType.isNullable(type)) continue
    const item = draft.get([...path, index, "type_v3", "item"])
    if (item !== null) draft.set([...path, index, "type_v3"], item)
    draft.set([...path, index, "required"], true)
  }
}

export const requireComputedKeys = (draft: Draft): void => {
  for (const [id, spec] of Object.entries(draft.given.spec.computations)) {
    const path = ["spec", "computations", id]
    requireIn(draft, [...path, "group_by_schema"], spec.group_by_schema)
    for (const section of ["external_state_joiners", "state_joiners"] as const) {
      for (const [name, { join_on }] of Object.entries(spec[section])) {
        requireIn(draft, [...path, section, name, "join_on", "key_schema_override"], join_on.key_schema_override)
      }
    }
  }
}
