// The replay's state: a map for each table, with no cache and no commit.
import { type Cell, TableSchema } from "@weir/core"
import { type Batch, Plan } from "@weir/core/unstable"
import { notExactlyOnce } from "./Finding.ts"
import type { Handled } from "./Journal.ts"
import { rowsByKey, tableLines, tablePart } from "./Outcome.ts"
import type { Subject } from "./Subject.ts"
import { keyText, rowText } from "./text.ts"

interface Table {
  readonly schema: TableSchema.TableSchema
  readonly values: TableSchema.TableSchema
  readonly rows: Map<string, Cell.Row>
  /** By key, the text of each row that was replaced. */
  readonly replaced: Map<string, Set<string>>
}

export class Tables {
  readonly #byPath: ReadonlyMap<string, Table>

  constructor(tables: Subject["tables"]) {
    this.#byPath = new Map(
      [...tables].map(([path, table]) => [
        path,
        {
          schema: table.schema,
          values: TableSchema.valuesOf(table.schema),
          rows: rowsByKey(table),
          replaced: new Map(),
        },
      ]),
    )
  }

  get parts(): Array<[string, Array<string>]> {
    return [...this.#byPath].map(([path, { schema, rows }]) => [tablePart(path), tableLines(schema, rows)])
  }

  /** Throws if the engine has shown the batch anything else. A joiner with a cache may show an earlier row. */
  statesFor({ step, lookups }: Handled): Batch.Request["states"] {
    const states = step.tables.map(({ stateName, path, ttl }): [string, Batch.LoadedState] => {
      const { values, rows, replaced } = this.#byPath.get(path)!
      const cached = new Map<string, Cell.Row | null>()
      for (const { key, row } of lookups.filter((lookup) => lookup.stateName === stateName)) {
        const id = keyText(key)
        const [shown, right] = [rowText(values, row), rowText(values, rows.get(id) ?? null)]
        if (shown === right) continue
        const isCached = (row === null ? ttl?.misses : ttl?.rows) && replaced.get(id)?.has(shown)
        if (!isCached) throw notExactlyOnce(`"${step.id}" is shown ${shown} as "${stateName}" of ${id}, not ${right}.`)
        cached.set(id, row)
      }
      const get = (id: string): Cell.Row | null => (cached.has(id) ? cached.get(id) : rows.get(id)) ?? null
      return [stateName, { schema: values, get: (key) => get(keyText(key)) }]
    })
    return new Map(states)
  }

  apply(step: Plan.Step, changes: Batch.Response<unknown>["changes"]): void {
    for (const { stateName, path } of step.tables.filter(Plan.isWritten)) {
      const { values, rows, replaced } = this.#byPath.get(path)!
      for (const { key, row } of changes.get(stateName) ?? []) {
        const id = keyText(key)
        replaced.set(id, (replaced.get(id) ?? new Set()).add(rowText(values, rows.get(id) ?? null)))
        if (row === null) rows.delete(id)
        else rows.set(id, row)
      }
    }
  }
}
