/**
 * Rows of tables, as YSON maps or as cells; `Table` has typed rows. Inside a transaction of the same client, every
 * command but `read` joins it. Large lookups and writes are split; outside a transaction each part commits by itself.
 */
import type { Cell, TableSchema } from "@weir/core"
import type { Yson } from "@weir/yson"
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Stream from "effect/Stream"
import type { YtError } from "./YtError.ts"

/** A row or a key to send. The values are YSON: an integer is a `bigint`, and a `number` is a double. */
export type Fields = Yson.Dictionary | Readonly<Record<string, Yson.Value>>

/** One cell for each column of a schema. `undefined` leaves the column out. */
export type PartialRow = ReadonlyArray<Cell.Cell | undefined>

/** A row of a queue or a static table, with its place. */
export interface Indexed<A> {
  readonly row: A
  readonly rowIndex: number
  /** Its `$timestamp`, if the table has that column: Unix seconds shifted left by 30 bits, plus a counter. */
  readonly timestamp: bigint | null
}

/** By default a lookup gives the latest rows, or in a transaction those at its start. */
export interface LookupOptions {
  /** The columns to give, in this order. The default is all. */
  readonly columns?: ReadonlyArray<string> | undefined
  /** Reads the table as it was then. Not for use in a transaction. */
  readonly timestamp?: bigint | undefined
}

/** Inserts, updates and appends take these too. */
export interface DeleteOptions {
  /** For a replicated table. The cluster's default is true. */
  readonly requireSyncReplica?: boolean | undefined
}

/** For `insert` and `update`. */
export interface WriteOptions extends DeleteOptions {
  /** Combines values with those in aggregate columns, instead of replacing them. */
  readonly aggregate?: boolean | undefined
}

/** For the methods that take cells. */
export interface KeyOptions {
  /**
   * Checks, with one cached request, that the schema has every key column of the table. The cluster would take a
   * missing one as null. Maps and typed rows are always checked.
   */
  readonly checkKey?: boolean | undefined
}

/** By default a result that reaches either row limit is an error. */
export interface SelectOptions {
  /** Values for each `{name}` in the query. */
  readonly placeholders?: Fields | undefined
  /** The most rows to read. The cluster's default is a million. */
  readonly inputRowLimit?: number | undefined
  /** The most rows to give. The cluster's default is a million. */
  readonly outputRowLimit?: number | undefined
  /** With false, reaching a limit ends the result instead of failing. */
  readonly failOnIncompleteResult?: boolean | undefined
  readonly allowFullScan?: boolean | undefined
  /** Reads the table as it was then. Not for use in a transaction. */
  readonly timestamp?: bigint | undefined
}

/** Row indexes from `from` (default 0) up to, but not including, `to` (default the end). */
export interface RowRange {
  readonly from?: number | undefined
  readonly to?: number | undefined
}

/** A static table is streamed, so no row limit applies. */
export interface ReadOptions {
  /** Read one after another. The default is the whole table. */
  readonly ranges?: ReadonlyArray<RowRange> | undefined
}

/** A method whose name ends in `Cells` uses arrays in the order of a schema. The others use YSON maps. */
export interface Service {
  /** One row, or null, for each key, in order. */
  readonly lookup: (
    path: string,
    keys: ReadonlyArray<Fields>,
    options?: LookupOptions,
  ) => Effect.Effect<Array<Yson.Dictionary | null>, YtError>
  /** Writes whole rows: a column that is left out becomes null. In a queue, `$tablet_index` chooses the partition. */
  readonly insert: (path: string, rows: ReadonlyArray<Fields>, options?: WriteOptions) => Effect.Effect<void, YtError>
  /** As `insert`, but a column that is left out keeps its value. Required columns must be given. */
  readonly update: (path: string, rows: ReadonlyArray<Fields>, options?: WriteOptions) => Effect.Effect<void, YtError>
  readonly delete: (path: string, keys: ReadonlyArray<Fields>, options?: DeleteOptions) => Effect.Effect<void, YtError>
  /** Put values in `placeholders`, and names through `Query.quote`. */
  readonly select: (query: string, options?: SelectOptions) => Stream.Stream<Yson.Dictionary, YtError>
  /** Reads a static table. */
  readonly read: (
    path: string,
    options?: ReadOptions & { readonly columns?: ReadonlyArray<string> | undefined },
  ) => Stream.Stream<Yson.Dictionary, YtError>

  /**
   * A key has one cell for each sorted column of `schema`; those of computed columns are ignored. A row that is found
   * has one cell for each of `columns`, or else of `schema`.
   */
  readonly lookupCells: (
    path: string,
    schema: TableSchema.TableSchema,
    keys: ReadonlyArray<PartialRow>,
    options?: LookupOptions & KeyOptions,
  ) => Effect.Effect<Array<Cell.Row | null>, YtError>
  /**
   * Computed columns, `$timestamp` and `$cumulative_data_weight` are not sent. To choose a queue's partition, add the
   * int64 column `$tablet_index` to `schema`.
   */
  readonly insertCells: (
    path: string,
    schema: TableSchema.TableSchema,
    rows: ReadonlyArray<PartialRow>,
    options?: WriteOptions & KeyOptions,
  ) => Effect.Effect<void, YtError>
  readonly updateCells: Service["insertCells"]
  /** Keys are as for `lookupCells`. */
  readonly deleteCells: (
    path: string,
    schema: TableSchema.TableSchema,
    keys: ReadonlyArray<PartialRow>,
    options?: DeleteOptions & KeyOptions,
  ) => Effect.Effect<void, YtError>
  /** Gives the columns of `schema`, by name. One that the result lacks is null. */
  readonly selectCells: (
    query: string,
    schema: TableSchema.TableSchema,
    options?: SelectOptions,
  ) => Stream.Stream<Cell.Row, YtError>
  /** Reads the columns of `schema` from a static table. One that the table lacks is null. */
  readonly readCells: (
    path: string,
    schema: TableSchema.TableSchema,
    options?: ReadOptions,
  ) => Stream.Stream<Indexed<Cell.Row>, YtError>
}

/** Provided by `YtHttp.layer`. */
export class Tables extends Context.Service<Tables, Service>()("@weir/yt-client/Tables") {}
