import { Yson } from "@weir/yson"
import { fail, quote } from "../errors.ts"
import { comparePrefix, show, type Values } from "../values.ts"
import { allColumns, checkKey, checkValues, copyComputed, fillNulls, readRows, toMap } from "./rows.ts"
import type { Schema } from "./Schema.ts"

const SORT_ORDER_VIOLATION = 301

export class StaticTable {
  readonly path: string
  readonly schema: Schema
  rows: ReadonlyArray<Yson.Dictionary> = []
  private last: Values | undefined

  constructor(path: string, schema: Schema) {
    this.path = path
    this.schema = schema
  }

  write(maps: Yson.List, append: boolean, valueBytes: number): void {
    const { columns, keyCount, strict, uniqueKeys } = this.schema
    const outputs = allColumns(columns)
    const names = new Set(columns.map((column) => column.name))
    const part = (row: Yson.Value, inSchema: boolean): Yson.Value =>
      Yson.isMap(row) ? new Map([...row].filter(([name]) => names.has(name) === inSchema)) : row
    let last = append ? this.last : undefined
    const known = strict ? maps : maps.map((row) => part(row, true))
    const rows = readRows(columns, known, { nullToEntity: false }).map((row, number) => {
      const values = checkKey(this.schema, row)
      if (this.schema.computeKey !== undefined) copyComputed(this.schema, this.schema.computeKey(values), row)
      checkValues(columns, fillNulls(row, columns.length), valueBytes)
      const order = last === undefined || keyCount === 0 ? 1 : comparePrefix(values, last, keyCount)
      if (order < 0 || (order === 0 && uniqueKeys)) {
        fail(`Key ${show(values.slice(0, keyCount))} is out of order in ${quote(this.path)}`, SORT_ORDER_VIOLATION)
      }
      last = values
      const map = toMap(outputs, values)
      return strict ? map : new Map([...map, ...(part(maps[number], false) as Yson.Dictionary)])
    })
    this.rows = append ? this.rows.concat(rows) : rows
    this.last = last
  }
}
