import { Cell, LogicalType, type TableSchema } from "@weir/core"
import { RowRanges, type Store } from "@weir/runtime"
import { Query, type Tables, type YtError } from "@weir/yt-client"
import type { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { NO_ROW_LIMITS } from "./Home.ts"

/** Reads ranges of a sorted dynamic table. */
export class RangeReader {
  readonly #tables: Tables.Service
  readonly #path: string
  readonly #schema: TableSchema.TableSchema
  readonly #ranges: RowRanges.RowRanges

  constructor(tables: Tables.Service, path: string, schema: TableSchema.TableSchema) {
    this.#tables = tables
    this.#path = path
    this.#schema = schema
    this.#ranges = RowRanges.make(schema)
  }

  read(ranges: ReadonlyArray<Store.RowRange>): Effect.Effect<Array<Array<Cell.Row>>, YtError> {
    return Effect.forEach(ranges, (range) => this.#readRange(range), { concurrency: 16 })
  }

  /** Reads all rows with the prefix, as far as a query can state it exactly, and picks the range from them. */
  #readRange(range: Store.RowRange): Effect.Effect<Array<Cell.Row>, YtError> {
    const placeholders = new Map<string, Yson.Value>()
    const conditions = range.prefix.flatMap((cell, index) => {
      const { name, type } = this.#schema.columns[index]
      if (["any", "composite", "double"].includes(LogicalType.wireType(type))) return []
      placeholders.set(`k${index}`, Cell.toWire(type)(cell))
      return [`${Query.quote(name)} = {k${index}}`]
    })
    const query = `* FROM ${Query.quote(this.#path)} WHERE ${conditions.join(" AND ") || "true"}`
    const { slices, contains, first } = this.#ranges
    const parts = slices(range)
    return this.#tables.selectCells(query, this.#schema, { ...NO_ROW_LIMITS, placeholders }).pipe(
      Stream.filter((row) => parts.some((slice) => contains(slice, row))),
      Stream.runCollect,
      Effect.map((rows) => first(rows, range)),
    )
  }
}
