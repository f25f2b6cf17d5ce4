// Arrays as parameters. The driver sends them in PostgreSQL's binary form, which costs both sides less than a literal.
import * as PgTypes from "@effect/sql-pg/PgTypes"
import * as Result from "effect/Result"

/** What the elements are. `numeric` is for whole numbers of 64 bits, signed or not, and any type casts from `text`. */
export type Wire = "bigint" | "numeric" | "text"

export type Element = string | number | bigint | null

export interface BinaryArray extends PgTypes.Parameter {
  /** About how many bytes it takes to send. */
  readonly length: number
}

const ELEMENT_BYTES = 12

interface Encoding {
  readonly oid: number
  readonly convert: (element: NonNullable<Element>) => unknown
}

const INT4: Encoding = { oid: PgTypes.OID.int4, convert: Number }
const INT8: Encoding = { oid: PgTypes.OID.int8, convert: BigInt }
const TEXT: Encoding = { oid: PgTypes.OID.text, convert: String }

const isInt4 = (element: Element): boolean =>
  element === null || (typeof element === "number" && (element | 0) === element)

/** The server casts the array to its type. The driver is quickest at small integers, and slow at a binary `numeric`. */
const encodingOf = (wire: Wire, elements: ReadonlyArray<Element>): Encoding =>
  wire === "text" ? TEXT : elements.every(isInt4) ? INT4 : wire === "bigint" ? INT8 : TEXT

export const binaryArray = (wire: Wire, elements: ReadonlyArray<Element>): BinaryArray => {
  const { oid, convert } = encodingOf(wire, elements)
  const values = elements.map((element) => (element === null ? null : convert(element)))
  let length = ELEMENT_BYTES * values.length
  for (const value of values) if (typeof value === "string") length += value.length
  return { ...Result.getOrThrow(PgTypes.array(values, oid)), length }
}
