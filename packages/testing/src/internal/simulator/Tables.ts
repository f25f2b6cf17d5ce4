// The replay's state: a map for each table, with no cache and no commit.
import { type Cell, TableSchema } from "@weir/core"
import { type Batch, Plan } from "@weir/core/unstable"
import { type StateRow, rowTables } from "./calls.ts"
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
      [...tables]
        .filter(([, { layout }]) => layout === undefined)
        .map(([path, table]) => [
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

  /** Throws if the engine has shown the call anything else. A joiner with a cache, or an early call, may see an earlier row. */
  slotsFor({ step, shownStates }: Handled): Map<string, Batch.StateSlots> {
    const states = rowTables(step).map((table): [string, Batch.StateSlots] => {
      const { stateName, path, ttl } = table
      const { values, rows, replaced } = this.#byPath.get(path)!
      const isEarly = step.code!.concurrency > 1 && !Plan.isWritten(table)
      const slots = new Map<string, Batch.Slot>()
      for (const { key, row } of shownStates.filter((shown) => shown.table.stateName === stateName)) {
        const id = keyText(key)
        const [shown, right] = [rowText(values, row), rowText(values, rows.get(id) ?? null)]
        const mayBeEarlier = isEarly || Boolean(row === null ? ttl?.misses : ttl?.rows)
        if (shown !== right && !(mayBeEarlier && replaced.get(id)?.has(shown))) {
          throw notExactlyOnce(`"${step.id}" is shown ${shown} as "${stateName}" of ${id}, not ${right}.`)
        }
        slots.set(id, { key, row })
      }
      return [stateName, { schema: values, slot: (key) => slots.get(keyText(key))! }]
    })
    return new Map(states)
  }

  apply(changes: ReadonlyArray<StateRow>): void {
    for (const { table, key, row } of changes) {
      const { values, rows, replaced } = this.#byPath.get(table.path)!
      const id = keyText(key)
      replaced.set(id, (replaced.get(id) ?? new Set()).add(rowText(values, rows.get(id) ?? null)))
      if (row === null) rows.delete(id)
      else rows.set(id, row)
    }
  }
}
