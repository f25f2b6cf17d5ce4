import type { Yson } from "@weir/yson"
import { Code, fail, quote } from "../errors.ts"
import { comparePrefix, isBefore, type Range, show, type Values } from "../values.ts"
import { DynamicTable, type Write } from "./DynamicTable.ts"
import { checkValues, completeKey, readRows, type Sent } from "./rows.ts"
import type { Column, Schema } from "./Schema.ts"
import { SortedList } from "./SortedList.ts"

interface Version {
  timestamp: bigint
  /** Null after a delete. */
  row: Values | null
  older: Version | undefined
}

/** A key with its latest version. */
interface Entry extends Version {
  key: Values
}

const visible = (entry: Version | undefined, timestamp: bigint): Version | undefined => {
  let version = entry
  while (version !== undefined && version.timestamp > timestamp) version = version.older
  return version
}

export interface InsertOptions {
  readonly update: boolean
  readonly aggregate: boolean
  readonly nullToEntity: boolean
}

export class SortedTable extends DynamicTable {
  readonly columns: ReadonlyArray<Column>
  readonly keyCount: number
  readonly tabletCount = 1
  private readonly keyColumns: ReadonlyArray<Column>
  private readonly entries = new SortedList<Entry>()
  /** The entries that each commit gave an old version or a tombstone, oldest first. */
  private readonly garbage: Array<{ readonly timestamp: bigint; readonly entries: Set<Entry> }> = []

  constructor(path: string, schema: Schema) {
    super(path, schema)
    if (!schema.uniqueKeys) fail('A sorted dynamic table needs "unique_keys" on its schema')
    if (schema.keyCount === schema.columns.length) fail("A sorted dynamic table needs a column that is not in its key")
    for (const { name } of schema.columns) if (name.startsWith("$")) fail(`The column name ${quote(name)} is reserved`)
    this.columns = schema.columns
    this.keyCount = schema.keyCount
    this.keyColumns = schema.columns.slice(0, schema.keyCount)
  }

  lookup(keys: Yson.List, timestamp: bigint, nullToEntity = false): Array<Values | null> {
    return readRows(this.keyColumns, keys, { nullToEntity }).map(
      (key) => visible(this.find(completeKey(this.schema, key)), timestamp)?.row ?? null,
    )
  }

  *scan({ lower, upper }: Range, timestamp: bigint): Iterable<Values> {
    for (const entry of this.entries.from(({ key }) => isBefore(key, lower))) {
      if (!isBefore(entry.key, upper)) return
      const row = visible(entry, timestamp)?.row
      if (row) yield row
    }
  }

  insert(maps: Yson.List, options: InsertOptions): Write {
    const rows = readRows(this.columns, maps, options)
    return this.write(rows, this.columns, (row, stored) => this.merge(row, stored, options), options.update)
  }

  delete(keys: Yson.List, nullToEntity = false): Write {
    return this.write(readRows(this.keyColumns, keys, { nullToEntity }), this.keyColumns, () => null, false)
  }

  /** Drops what no reader at `horizon` or later can see. True when nothing is left to drop later. */
  collect(horizon: bigint): boolean {
    const ripe = this.garbage.findLastIndex(({ timestamp }) => timestamp <= horizon) + 1
    for (const { timestamp, entries } of this.garbage.splice(0, ripe)) {
      for (const entry of entries) {
        visible(entry, horizon)!.older = undefined
        if (entry.row === null && entry.timestamp === timestamp) this.entries.removeFirst(this.before(entry.key))
      }
    }
    return this.garbage.length === 0
  }

  /** The versions that are held, tombstones included. */
  get versionCount(): number {
    let count = 0
    for (const entry of this.entries.from(() => false)) {
      for (let version: Version | undefined = entry; version !== undefined; version = version.older) count++
    }
    return count
  }

  private write(
    rows: ReadonlyArray<Sent>,
    columns: ReadonlyArray<Column>,
    change: (row: Sent, stored: Values | null) => Values | null,
    isUpdate: boolean,
  ): Write {
    const prepare: Write["prepare"] = (start, valueBytes) => {
      const found = rows.map((row) => {
        const key = completeKey(this.schema, row)
        checkValues(columns, row, valueBytes)
        if (isUpdate && row.findLastIndex((value) => value !== undefined) < this.keyCount) {
          fail("A written row needs a column that is not in the key")
        }
        const entry = this.find(key)
        if (entry !== undefined && entry.timestamp > start) {
          const shown = show(key.slice(0, this.keyCount))
          fail(`Row lock conflict: another transaction wrote ${shown} after this one began`, Code.lockConflict)
        }
        return entry
      })
      return (timestamp) =>
        rows.forEach((row, index) => {
          // An earlier row of this commit may have added the key.
          const entry = found[index] ?? this.find(row as Values) ?? this.add(row as Values)
          this.store(entry, change(row, entry.row), timestamp)
        })
    }
    return { table: this, rowCount: rows.length, prepare }
  }

  private merge(row: Sent, stored: Values | null, options: InsertOptions): Values {
    for (let index = this.keyCount; index < row.length; index++) {
      const old = stored === null ? null : stored[index]
      const value = row[index]
      const aggregate = options.aggregate ? this.columns[index].aggregate : undefined
      if (aggregate !== undefined && old !== null) row[index] = (value ?? null) === null ? old : aggregate(old, value!)
      else if (value === undefined) row[index] = options.update ? old : null
    }
    return row as Values
  }

  private store(entry: Entry, row: Values | null, timestamp: bigint): void {
    const isNew = entry.timestamp === 0n
    if (!isNew && entry.timestamp !== timestamp)
      entry.older = { timestamp: entry.timestamp, row: entry.row, older: entry.older }
    entry.timestamp = timestamp
    entry.row = row
    if (row !== null) entry.key = row
    if (isNew && row !== null) return
    if (this.garbage.at(-1)?.timestamp !== timestamp) this.garbage.push({ timestamp, entries: new Set() })
    this.garbage.at(-1)!.entries.add(entry)
  }

  private before(key: Values): (entry: Entry) => boolean {
    return (entry) => comparePrefix(entry.key, key, this.keyCount) < 0
  }

  private find(key: Values): Entry | undefined {
    const entry = this.entries.first(this.before(key))
    return entry !== undefined && comparePrefix(entry.key, key, this.keyCount) === 0 ? entry : undefined
  }

  private add(key: Values): Entry {
    const entry: Entry = { key, timestamp: 0n, row: null, older: undefined }
    this.entries.insert(this.before(key), entry)
    return entry
  }
}
