// The two ways for a user's text into a statement: as a quoted name, or as a parameter.
import type { Statement } from "./Database.ts"

export const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`

const SPECIAL = /["\\]/

/** Text as an element of an array's literal. */
export const element = (text: string): string => `"${SPECIAL.test(text) ? text.replace(/["\\]/g, "\\$&") : text}"`

/** One column of many rows, as one parameter. */
export interface Vector {
  readonly name: string
  readonly type: string
  readonly literal: string
}

export const vector = (name: string, type: string, elements: ReadonlyArray<string | number>): Vector => ({
  name,
  type,
  literal: `{${elements.join(",")}}`,
})

/** A bound for a `bigint` column or a `LIMIT`, which may be infinite. */
export const bound = (value: number): string => String(Math.max(-(2 ** 62), Math.min(Math.ceil(value), 2 ** 62)))

/** Collects the parameters of one statement. */
export class Parameters {
  readonly #values: Array<string | null> = []

  add(value: string | number | null, type: string): string {
    return `$${this.#values.push(value === null ? null : String(value))}::${type}`
  }

  /** A query of the rows that the vectors make up. Hiding their number keeps the planner from compiling the statement. */
  rows(vectors: ReadonlyArray<Vector>, { hidden } = { hidden: true }): string {
    const columns = vectors.map(({ name, type, literal }) => {
      const array = this.add(literal, `${type}[]`)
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
