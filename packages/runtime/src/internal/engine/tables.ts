import { TableSchema } from "@weir/core"
import { Plan, type Problem, SpecError } from "@weir/spec"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { retrying } from "./Ledger.ts"

export interface OpenedTable {
  readonly schema: TableSchema.TableSchema
  readonly created: boolean
}

const describe = ({ path, stateName, computationId }: Plan.Table): string =>
  `${path}, for the state ${JSON.stringify(stateName)} of "${computationId}"`

const missingTables = (store: Store.Service, tables: ReadonlyArray<Plan.Table>): StoreError => {
  const lines = tables.map((table) => {
    const untyped = table.values ? "" : " The code does not name its columns, so create it with a schema of your own."
    return `${store.name} has no table ${describe(table)}.${untyped}`
  })
  return new StoreError({ reason: "NoSuchTable", message: lines.join("\n") })
}

/** For a table that no computation here writes: every column that one of its readers names. */
const readersColumns = (tables: ReadonlyArray<Plan.Table>, path: string): TableSchema.TableSchema | undefined => {
  const users = tables.filter((table) => table.path === path)
  const columns = new Map(users.flatMap((table) => table.values?.columns ?? []).map((column) => [column.name, column]))
  return columns.size === 0 || users.some(Plan.isWritten) ? undefined : TableSchema.make([...columns.values()])
}

/** The plan with each joined table that names a cluster under the path by which the store reaches it. */
export const placeTables = <E>(
  { pathOn }: Store.Service,
  plan: Plan.Plan<E>,
): Effect.Effect<Plan.Plan<E>, StoreError> => {
  if (pathOn === undefined) return Effect.succeed(plan)
  const place = (table: Plan.Table): Effect.Effect<Plan.Table, StoreError> =>
    table.cluster === undefined
      ? Effect.succeed(table)
      : Effect.map(pathOn(table.cluster, table.path), (path) => ({ ...table, path }))
  return Effect.map(
    Effect.forEach(plan.steps, (step) =>
      Effect.map(Effect.forEach(step.tables, place), (tables) => ({ ...step, tables })),
    ),
    (steps) => ({ ...plan, steps }),
  )
}

/** Finds each state's table, creating internal ones always and the others if asked to, and holds it against the plan. By path. */
export const openTables: (
  store: Store.Service,
  plan: Plan.Plan,
  create: boolean,
) => Effect.Effect<ReadonlyMap<string, OpenedTable>, StoreError | SpecError> = Effect.fnUntraced(
  function* (store, plan, create) {
    const opened = new Map<string, OpenedTable>()
    const missing: Array<Plan.Table> = []
    const problems: Array<Problem.Problem> = []
    const tables = plan.steps.flatMap((step) => step.tables)
    // A table's writer knows all its columns, where a reader may name only some.
    for (const table of [...tables.filter(Plan.isWritten), ...tables.filter((each) => !Plan.isWritten(each))]) {
      const { kind, path, key } = table
      const values = Plan.isWritten(table) ? table.values : readersColumns(tables, path)
      const created =
        (create || kind === "internal") &&
        values !== undefined &&
        (yield* retrying(store.createTable(path, TableSchema.sorted(key.columns, values.columns))))
      const schema = yield* retrying(store.tableSchema(path))
      if (Option.isNone(schema)) {
        if (!missing.some((other) => other.path === path)) missing.push(table)
      } else {
        problems.push(...Plan.checkTable(plan, table, schema.value))
        if (!opened.has(path)) opened.set(path, { schema: schema.value, created })
      }
    }
    if (problems.length > 0) return yield* new SpecError({ problems })
    return missing.length > 0 ? yield* missingTables(store, missing) : opened
  },
)
