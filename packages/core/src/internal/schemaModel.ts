// The data of a table schema, which `TableSchema` exports.
import type * as LogicalType from "../LogicalType.ts"

/** A column is required unless its `type` is nullable. */
export interface ColumnSchema {
  readonly name: string
  readonly type: LogicalType.LogicalType
  /** Makes the column computed, as in `farm_hash(hit_id)`. */
  readonly expression?: string | undefined
  /** Makes the column part of a table's key. */
  readonly sortOrder?: "ascending" | "descending" | undefined
}

/** The columns of a table, a stream or a key. */
export interface TableSchema {
  readonly columns: ReadonlyArray<ColumnSchema>
  readonly strict: boolean
  readonly uniqueKeys: boolean
}
