// Edits a step's table of distinct values, whose keys end with an aggregate's name and one of its values.
import type * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { distinctTableOf } from "./aggregateValues.ts"
import { aggregatesRenamed, newName, type Renames } from "./Renames.ts"
import type { Step } from "./Step.ts"
import type { StoredPlan } from "./StoredPlan.ts"
import { rekeyRows } from "./tableRows.ts"

const NAME_AT = -2

export const deleteDistinct = (
  store: Store.Service,
  path: string,
  aggregates: ReadonlyArray<string>,
): Effect.Effect<void, StoreError> =>
  rekeyRows(store, path, (key) => (aggregates.includes(key.at(NAME_AT) as string) ? null : key))

/** The tables have their new paths by now. If a removed aggregate had one of the new names, its rows are deleted first. */
export const renamingDistinct = (store: Store.Service, before: StoredPlan | undefined, renames: Renames): Array<Step> =>
  (before?.steps ?? []).flatMap((step): Array<Step> => {
    const [table, names] = [distinctTableOf(step), aggregatesRenamed(renames, step)]
    if (table === undefined || names.size === 0) return []
    const path = newName(renames.tables, table.path)
    return [
      { run: () => deleteDistinct(store, path, [...names.values()]) },
      {
        run: () =>
          rekeyRows(store, path, (key) => key.with(NAME_AT, names.get(key.at(NAME_AT) as string) ?? key.at(NAME_AT)!)),
      },
    ]
  })
