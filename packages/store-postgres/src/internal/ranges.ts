// Reads many ranges of a table with one statement, which searches the index once for each slice of a range.
import type { Cell } from "@weir/core"
import { RowRanges, type Store } from "@weir/runtime"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { sortsInSql } from "./codecs.ts"
import type { Database } from "./Database.ts"
import type { Statement } from "./Session.ts"
import type { Failure } from "./failures.ts"
import { equalsKey } from "./matching.ts"
import { ordering } from "./scan.ts"
import { BY_INDEX, type Parameters, statement, vector } from "./sql.ts"
import { type Column, selected, type Table } from "./Table.ts"
import { columnVectors } from "./Tuples.ts"

interface Search {
  /** Its position among the searches of the statement. */
  readonly place: number
  readonly slice: RowRanges.Slice
  /** The position of its range. */
  readonly owner: number
  readonly range: Store.RowRange
  /** The slice's equal cells. */
  readonly key: Cell.Row
  /** The columns after those by which PostgreSQL can bound and order the rows. With none, it gives all that have `key`. */
  readonly sorted: ReadonlyArray<Column>
}

/** The planner expects a key of average size, and would fetch and sort all the rows of a large one. */
const IN_INDEX_ORDER: Statement = { sql: "SET LOCAL enable_sort = off" }

const sortedColumns = (table: Table, { equal, next }: RowRanges.Slice): ReadonlyArray<Column> => {
  // An adopted table may lack the computed columns, or have a type that is too narrow for a bound.
  if (table.keys.length < table.keySchema.columns.length) return []
  if ([next?.min, next?.max].some((end) => end !== undefined && !table.canHold([...equal, end.cell]))) return []
  return Arr.takeWhile(table.keys.slice(equal.length), ({ schema, codec }) => sortsInSql(schema, codec))
}

/** Searches of one shape differ only in their parameters. */
const shapeOf = ({ key, slice: { next }, range, sorted }: Search): string =>
  JSON.stringify([
    key.map((cell) => cell === null),
    next && [next.min?.inclusive, next.max?.inclusive],
    range.reverse,
    sorted.length,
  ])

const queryOf = (table: Table, group: ReadonlyArray<Search>, parameters: Parameters): string => {
  const [{ key, slice, range, sorted }] = group
  const fixed = table.keys.filter(({ index }) => index < key.length)
  const places = group.map(({ place }) => place)
  const limits = group.map((search) => Math.ceil(Math.min(search.range.limit, Number.MAX_SAFE_INTEGER)))
  const vectors = [
    vector("place", "bigint", places, "integer"),
    vector("size", "bigint", limits),
    ...columnVectors(table, "k", fixed, group, (search) => search.key),
  ]
  const conditions = fixed.map((column) => (key[column.index] === null ? `${column.sql} IS NULL` : equalsKey(column)))
  let tail = ""
  if (sorted.length > 0) {
    const [{ sql, index, codec }] = sorted
    if (slice.next !== undefined) conditions.push(`${sql} IS NOT NULL`)
    for (const side of ["min", "max"] as const) {
      const end = slice.next?.[side]
      if (end === undefined) continue
      vectors.push(...columnVectors(table, side, [sorted[0]], group, (of) => [...of.key, of.slice.next![side]!.cell]))
      conditions.push(
        `${sql}${codec.compared} ${side === "min" ? ">" : "<"}${end.inclusive ? "=" : ""} u.${side}${index}`,
      )
    }
    // The planner does not take `IS NULL` to fix a column, so the order must name it to match the index.
    const order = [...fixed.filter((column) => key[column.index] === null), ...sorted]
    const isExact = key.length + sorted.length === table.keys.length
    tail = `ORDER BY ${order.map((column) => ordering(column, range.reverse === true)).join(", ")}
      FETCH FIRST (u.size) ROWS ${isExact ? "ONLY" : "WITH TIES"}`
  }
  const columns = selected([...table.keys, ...table.values]).map((sql, index) => `${sql} AS c${index}`)
  return `SELECT found.*, u.place FROM (${parameters.rows(vectors)}) AS u,
    LATERAL (SELECT ${columns.join(", ")} FROM ${table.sql} AS t WHERE ${conditions.join(" AND ") || "true"} ${tail}) AS found`
}

export const readRanges = Effect.fnUntraced(function* (
  database: Database,
  table: Table,
  ranges: ReadonlyArray<Store.RowRange>,
): Effect.fn.Return<Array<Array<Cell.Row>>, Failure> {
  const { slices, contains, first } = RowRanges.make(table.entry.schema)
  const searches: Array<Search> = []
  ranges.forEach((range, owner) => {
    table.rules.checkRange(range)
    for (const slice of range.limit > 0 ? slices(range) : []) {
      if (!table.canHold(slice.equal)) continue
      searches.push({
        place: searches.length,
        slice,
        owner,
        range,
        key: slice.equal,
        sorted: sortedColumns(table, slice),
      })
    }
  })
  const found = ranges.map((): Array<Cell.Row> => [])
  if (searches.length === 0) return found

  const groups = Object.values(Arr.groupBy(searches, shapeOf))
  const query = statement((parameters) => groups.map((group) => queryOf(table, group, parameters)).join(" UNION ALL "))
  const results = yield* database.transaction((session) => session.batch([BY_INDEX, IN_INDEX_ORDER, query]))
  for (const record of results[2].rows) {
    const stored = Object.values(record)
    const { slice, owner, sorted } = searches[stored.at(-1) as number]
    const row = table.decodeRow(stored)
    if (sorted.length > 0 || contains(slice, row)) found[owner].push(row)
  }
  return found.map((rows, owner) => first(rows, ranges[owner]))
})
