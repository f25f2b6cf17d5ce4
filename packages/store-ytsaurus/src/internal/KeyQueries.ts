import { type Cell, TableSchema } from "@weir/core"
import { Query, type Tables, type YtError } from "@weir/yt-client"
import type { Yson } from "@weir/yson"
import type * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import * as Stream from "effect/Stream"
import { NO_ROW_LIMITS } from "./Home.ts"

export interface Endpoint {
  readonly value: Yson.Value
  readonly inclusive: boolean
}

/** The rows whose keys start with `equal`, and go on with a value between `min` and `max`. Null is the least value. */
export interface Interval {
  readonly equal: ReadonlyArray<Yson.Value>
  readonly min?: Endpoint | undefined
  readonly max?: Endpoint | undefined
}

type Operator = "=" | "<" | "<=" | ">" | ">="

/** Makes a placeholder for the value. */
type Bind = (value: Yson.Value) => string

const QUERIES_AT_ONCE = 16

/** The query language has no literal for infinity or NaN. */
export const hasLiteral = (value: Yson.Value): boolean => typeof value !== "number" || Number.isFinite(value)

const comparison = (column: string, operator: Operator, value: Yson.Value, bind: Bind): string => {
  if (hasLiteral(value)) return `${column} ${operator} ${bind(value)}`
  // No key holds a NaN, which sorts after every other value.
  if (Number.isNaN(value)) return String(operator.startsWith("<"))
  const [greatest, least] = [bind(Number.MAX_VALUE), bind(-Number.MAX_VALUE)]
  if (value === Infinity) {
    if (operator === "<=" || operator === ">") return String(operator === "<=")
    return `${column} ${operator === "<" ? "<=" : ">"} ${greatest}`
  }
  if (operator === "<" || operator === ">=") return `${column} ${operator === "<" ? "=" : ">"} null`
  if (operator === "=") return `${column} > null AND ${column} < ${least}`
  return `${column} ${operator === ">" ? ">=" : "<"} ${least}`
}

/** Selects the first rows in key order, the one order in which a cluster stops at the limit. With no limit, any order. */
export class KeyQueries {
  readonly #tables: Tables.Service
  readonly #path: string
  readonly #schema: TableSchema.TableSchema
  readonly #names: ReadonlyArray<string>
  readonly #permits = Semaphore.makeUnsafe(QUERIES_AT_ONCE)

  constructor(tables: Tables.Service, path: string, schema: TableSchema.TableSchema) {
    this.#tables = tables
    this.#path = path
    this.#schema = schema
    this.#names = TableSchema.names(TableSchema.keyOf(schema)).map(Query.quote)
  }

  inInterval({ equal, min, max }: Interval, limit: number): Effect.Effect<Array<Cell.Row>, YtError> {
    const next = this.#names[equal.length]
    return this.#select(limit, (bind) => [
      ...equal.map((value, index) => comparison(this.#names[index], "=", value, bind)),
      ...(min ? [comparison(next, min.inclusive ? ">=" : ">", min.value, bind)] : []),
      ...(max ? [comparison(next, max.inclusive ? "<=" : "<", max.value, bind)] : []),
    ])
  }

  /** The prefixes have one length, and each of their values has a literal. The limit is for all of them together. */
  withPrefixes(prefixes: ReadonlyArray<Interval["equal"]>, limit: number): Effect.Effect<Array<Cell.Row>, YtError> {
    const columns = this.#names.slice(0, prefixes[0].length)
    const tuple = (items: ReadonlyArray<string>): string => (items.length === 1 ? items[0] : `(${items.join(",")})`)
    return this.#select(limit, (bind) => [
      `${tuple(columns)} IN (${prefixes.map((prefix) => tuple(prefix.map(bind))).join(",")})`,
    ])
  }

  #select(limit: number, conditions: (bind: Bind) => Array<string>): Effect.Effect<Array<Cell.Row>, YtError> {
    const placeholders = new Map<string, Yson.Value>()
    const where = conditions((value) => {
      const name = `v${placeholders.size}`
      placeholders.set(name, value)
      return `{${name}}`
    })
    const query = [
      `* FROM ${Query.quote(this.#path)}`,
      ...(where.length > 0 ? [`WHERE ${where.join(" AND ")}`] : []),
      ...(Number.isSafeInteger(Math.ceil(limit))
        ? [`ORDER BY ${this.#names.join(", ")} LIMIT ${Math.ceil(limit)}`]
        : []),
    ].join(" ")
    const rows = this.#tables.selectCells(query, this.#schema, { ...NO_ROW_LIMITS, placeholders })
    return this.#permits.withPermit(Stream.runCollect(rows))
  }
}
