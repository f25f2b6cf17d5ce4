// The two ways for a user's text into a statement: as a quoted name, or as a parameter.
import { type BinaryArray, binaryArray, type Element, type Wire } from "./arrays.ts"
import type { Statement } from "./Session.ts"

export const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`

/** One column of many rows, as one parameter. */
export interface Vector {
  readonly name: string
  readonly type: string
  readonly elements: BinaryArray
}

/** The server casts it from `wire` to `type`. */
export const vector = (name: string, wire: Wire, elements: ReadonlyArray<Element>, type: string = wire): Vector => ({
  name,
  type,
  elements: binaryArray(wire, elements),
})

/** A bound for a `bigint` column or a `LIMIT`, which may be infinite. */
export const bound = (value: number): string => String(Math.max(-(2 ** 62), Math.min(Math.ceil(value), 2 ** 62)))

/** Collects the parameters of one statement. */
export class Parameters {
  readonly #values: Array<string | BinaryArray | null> = []

  add(value: string | number | BinaryArray | null, type: string): string {
    return `$${this.#values.push(typeof value === "number" ? String(value) : value)}::${type}`
  }

  /** A query of the rows that the vectors make up. Hiding their number keeps the planner from compiling the statement. */
  rows(vectors: ReadonlyArray<Vector>, { hidden } = { hidden: true }): string {
    const columns = vectors.map(({ name, type, elements }) => {
      const array = this.add(elements, `${type}[]`)
      return `unnest(${hidden ? `(SELECT ${array})` : array}) AS ${name}`
    })
    return `SELECT ${columns.join(", ")}`
  }

  statement(sql: string): Statement {
    return { sql, params: this.#values }
  }
}

export const statement = (write: (parameters: Parameters) => string): Statement => {
  const parameters = new Parameters()
  return parameters.statement(write(parameters))
}

/**
 * Tables that fill and empty within seconds have wrong statistics, and a plan that trusts them can take quadratic time.
 * Under this setting, a join that compares an index's first column by `probes` has one plan: a search for each key.
 */
export const BY_INDEX: Statement = { sql: "SET LOCAL enable_seqscan = off" }

export const probes = (column: string, value: string): string => `${column} = ANY (ARRAY[${value}])`
