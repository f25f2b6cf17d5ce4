/**
 * Tables with typed rows, described by core's `Column`s. A handle holds no connection: its commands use the services
 * of the context, and join its transaction. It may name only some of a table's columns.
 */
import { Column, LogicalType, TableSchema } from "@weir/core"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import * as Cypress from "./Cypress.ts"
import * as Query from "./Query.ts"
import * as Queues from "./Queues.ts"
import * as Tables from "./Tables.ts"
import type { YtError } from "./YtError.ts"
import { checked, refuse, wholeNumber } from "./internal/checks.ts"
import { typedRows } from "./internal/typedRows.ts"

type RequiredNames<C extends Column.Columns> = {
  [Name in keyof C]: C[Name]["isRequired"] extends true ? Name : never
}[keyof C]

/** A row to write, in which columns that are not required may be left out. */
export type Input<C extends Column.Columns> = Pick<Column.Row<C>, RequiredNames<C>> & {
  readonly [Name in Exclude<keyof C, RequiredNames<C>>]?: Column.Type<C[Name]> | undefined
}

type CreateOptions = Omit<Cypress.CreateTableOptions, "kind">

interface Handle {
  readonly path: string
  readonly schema: TableSchema.TableSchema
  /** Creates the table, and mounts a dynamic one. */
  readonly create: (options?: CreateOptions) => Effect.Effect<void, YtError, Cypress.Cypress>
}

/** Made by `sorted`. `K` must have every key column of the table that is not computed. */
export interface Sorted<K extends Column.Columns, V extends Column.Columns> extends Handle {
  /** One row, or null, for each key, in order. */
  readonly lookup: (
    keys: ReadonlyArray<Column.Row<K>>,
    options?: Omit<Tables.LookupOptions, "columns">,
  ) => Effect.Effect<Array<Column.Row<K & V> | null>, YtError, Tables.Tables>
  /** Writes whole rows: every other column of the table becomes null. */
  readonly insert: (
    rows: ReadonlyArray<Column.Row<K> & Input<V>>,
    options?: Tables.WriteOptions,
  ) => Effect.Effect<void, YtError, Tables.Tables>
  /** Changes only the columns that are given. */
  readonly update: Sorted<K, V>["insert"]
  readonly delete: (
    keys: ReadonlyArray<Column.Row<K>>,
    options?: Tables.DeleteOptions,
  ) => Effect.Effect<void, YtError, Tables.Tables>
  /** `clauses` is what follows the table in a query, as in `where age > {age} limit 10`. */
  readonly select: (
    clauses?: string,
    options?: Tables.SelectOptions,
  ) => Stream.Stream<Column.Row<K & V>, YtError, Tables.Tables>
}

/** Made by `queue`. Rows keep their order within a partition. */
export interface Queue<C extends Column.Columns> extends Handle {
  /** Without a partition, the cluster picks one. */
  readonly append: (
    rows: ReadonlyArray<Input<C>>,
    options?: Tables.DeleteOptions & { readonly partition?: number | undefined },
  ) => Effect.Effect<void, YtError, Tables.Tables>
  readonly pull: (
    options: Queues.PullOptions,
  ) => Effect.Effect<Array<Tables.Indexed<Column.Row<C>>>, YtError, Queues.Queues>
  readonly pullConsumer: (
    consumerPath: string,
    options: Queues.ConsumerPullOptions,
  ) => Effect.Effect<Array<Tables.Indexed<Column.Row<C>>>, YtError, Queues.Queues>
}

/** Made by `staticTable`. A read never joins a transaction. */
export interface Static<C extends Column.Columns> extends Handle {
  readonly read: (options?: Tables.ReadOptions) => Stream.Stream<Column.Row<C>, YtError, Tables.Tables>
}

const handle = (path: string, schema: TableSchema.TableSchema, kind: Cypress.CreateTableOptions["kind"]): Handle => ({
  path,
  schema,
  create: (options) => Cypress.Cypress.use((cypress) => cypress.createTable(path, schema, { ...options, kind })),
})

/** A sorted dynamic table. Throws `IllegalArgument` if the key is empty, or a name occurs twice. */
export const sorted = <K extends Column.Columns, V extends Column.Columns>(
  path: string,
  columns: {
    readonly key: K
    readonly values: V
    /** For `create`: uint64 columns that go before the key, as in `{ hash: "farm_hash(id)" }`. Rows never have them. */
    readonly computed?: Readonly<Record<string, string>> | undefined
  },
): Sorted<K, V> => {
  const [key, values] = [Column.toSchema(columns.key).columns, Column.toSchema(columns.values).columns]
  const type = LogicalType.optional(LogicalType.simple("uint64"))
  const computed = Object.entries(columns.computed ?? {}).map(([name, expression]) => ({ name, type, expression }))
  const whole = TableSchema.sorted([...computed, ...key], values)
  const repeated = TableSchema.names(whole).find((name, index) => TableSchema.indexOf(whole, name) < index)
  if (repeated !== undefined) refuse(`${path}: the column ${JSON.stringify(repeated)} occurs twice`)
  if (key.length === 0) refuse(`${path}: a sorted table needs at least one key column`)

  const schema = TableSchema.sorted(key, values)
  const rows = typedRows<K & V>(path, { ...columns.key, ...columns.values }, schema)
  const projection = `${TableSchema.names(schema).map(Query.quote).join(", ")} from ${Query.quote(path)}`
  const write = (method: "insertCells" | "updateCells"): Sorted<K, V>["insert"] =>
    Effect.fnUntraced(function* (given, options) {
      const tables = yield* Tables.Tables
      yield* tables[method](path, schema, yield* rows.encode(given), { ...options, checkKey: true })
    })
  return {
    ...handle(path, whole, "sorted"),
    lookup: Effect.fnUntraced(function* (keys, options) {
      const tables = yield* Tables.Tables
      const cells = yield* rows.encodeKeys("lookup_rows", keys)
      const found = yield* tables.lookupCells(path, schema, cells, { timestamp: options?.timestamp, checkKey: true })
      return yield* checked({ name: "lookup_rows", path }, () => found.map((row) => row && rows.decode(row)))
    }),
    insert: write("insertCells"),
    update: write("updateCells"),
    delete: Effect.fnUntraced(function* (keys, options) {
      const tables = yield* Tables.Tables
      yield* tables.deleteCells(path, schema, yield* rows.encodeKeys("delete_rows", keys), {
        ...options,
        checkKey: true,
      })
    }),
    select: (clauses = "", options) =>
      rows.decodeStream(
        "select_rows",
        Stream.unwrap(
          Tables.Tables.useSync((tables) => tables.selectCells(`${projection} ${clauses}`.trim(), schema, options)),
        ),
      ),
  }
}

const TABLET_INDEX: TableSchema.ColumnSchema = { name: "$tablet_index", type: LogicalType.simple("int64") }

/** An ordered dynamic table. */
export const queue = <C extends Column.Columns>(path: string, columns: C): Queue<C> => {
  const schema = Column.toSchema(columns)
  const withPartition = TableSchema.make([...schema.columns, TABLET_INDEX])
  const rows = typedRows(path, columns, schema)
  return {
    ...handle(path, schema, "queue"),
    append: Effect.fnUntraced(function* (given, { partition, ...options } = {}) {
      const tables = yield* Tables.Tables
      yield* checked({ name: "insert_rows", path }, () => wholeNumber("partition", partition ?? 0))
      const cells = (yield* rows.encode(given)).map((row) => [...row, partition])
      yield* tables.insertCells(path, withPartition, cells, { ...options, checkKey: false })
    }),
    pull: (options) =>
      rows.decodeIndexed(
        "pull_queue",
        Queues.Queues.use((queues) => queues.pullCells(path, schema, options)),
      ),
    pullConsumer: (consumerPath, options) =>
      rows.decodeIndexed(
        "pull_queue_consumer",
        Queues.Queues.use((queues) => queues.pullConsumerCells(consumerPath, path, schema, options)),
      ),
  }
}

/** A static table, to read. */
export const staticTable = <C extends Column.Columns>(path: string, columns: C): Static<C> => {
  const schema = Column.toSchema(columns)
  const rows = typedRows(path, columns, schema)
  return {
    ...handle(path, schema, "static"),
    read: (options) => {
      const indexed = Stream.unwrap(Tables.Tables.useSync((tables) => tables.readCells(path, schema, options)))
      return rows.decodeStream(
        "read_table",
        Stream.map(indexed, ({ row }) => row),
      )
    },
  }
}
