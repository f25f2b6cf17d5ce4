// The replay's sorted states: a list in memory for each key.
import { type Key, TableSchema } from "@weir/core"
import { Batch, type Plan } from "@weir/core/unstable"
import { watchedSlots } from "./hosting.ts"
import { entriesByKey, entryLines, tablePart } from "./Outcome.ts"
import type { Subject, Table } from "./Subject.ts"
import { keyText } from "./text.ts"

class SortedTable implements Batch.SortedSlots {
  readonly schema: TableSchema.TableSchema
  readonly #table: Table
  readonly #byKey = new Map<string, Batch.ListedEntries>()

  constructor(table: Table) {
    this.schema = TableSchema.valuesOf(table.schema)
    this.#table = table
    for (const [id, { key, entries }] of entriesByKey(table)) {
      this.#byKey.set(id, new Batch.ListedEntries(key, table.layout!, entries))
    }
  }

  get lines(): Array<string> {
    return [...this.#byKey].flatMap(([id, { all }]) => entryLines(this.#table, id, all))
  }

  entriesOf(key: Key.Key): Batch.Entries {
    const id = keyText(key)
    if (!this.#byKey.has(id)) this.#byKey.set(id, new Batch.ListedEntries(key, this.#table.layout!, []))
    return this.#byKey.get(id)!
  }
}

export class SortedTables {
  readonly #byPath: ReadonlyMap<string, SortedTable>

  constructor(tables: Subject["tables"]) {
    this.#byPath = new Map(
      [...tables].flatMap(([path, table]) => (table.layout ? [[path, new SortedTable(table)]] : [])),
    )
  }

  get parts(): Array<[string, Array<string>]> {
    return [...this.#byPath].map(([path, { lines }]) => [tablePart(path), lines])
  }

  /** By the name of each state. */
  slotsOf({ tables }: Plan.Step): Map<string, Batch.SortedSlots> {
    const sorted = tables.filter((table) => table.sorted !== undefined)
    return new Map(sorted.map((table) => [table.stateName, watchedSlots(table, this.#byPath.get(table.path)!)]))
  }
}
