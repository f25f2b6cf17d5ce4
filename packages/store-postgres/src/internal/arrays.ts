// Arrays in PostgreSQL's binary form, which costs both sides less than a literal does.
import { Buffer } from "node:buffer"
import * as PgTypes from "@effect/sql-pg/PgTypes"
import * as Result from "effect/Result"

/** The type in which elements travel. `numeric` is for whole numbers of 64 bits, and any type casts from `text`. */
export type Wire = "bigint" | "numeric" | "text"

export type Element = string | number | bigint | null

export interface BinaryArray extends PgTypes.Parameter {
  readonly value: Uint8Array
}

const { OID } = PgTypes

const OIDS: Readonly<Record<Wire, { readonly element: number; readonly array: number }>> = {
  bigint: { element: OID.int8, array: OID.int8Array },
  numeric: { element: OID.numeric, array: OID.numericArray },
  text: { element: OID.text, array: OID.textArray },
}

const HEAD_BYTES = 20
const LENGTH_BYTES = 4
const NULL_LENGTH = -1

/** The server drops leading zeros. */
const NUMERIC_DIGITS = 5
const NUMERIC_BASE = 10_000
const NUMERIC_BYTES = 8 + 2 * NUMERIC_DIGITS
const NEGATIVE = 0x4000

/** Up to this length, a loop is faster than a call into Node. */
const MAX_LOOP_LENGTH = 48

export class ArrayWriter {
  readonly #wire: Wire
  #bytes = Buffer.allocUnsafe(256)
  #view = new DataView(this.#bytes.buffer, this.#bytes.byteOffset, this.#bytes.length)
  #at = HEAD_BYTES
  #count = 0

  constructor(wire: Wire) {
    this.#wire = wire
  }

  add(element: Element): void {
    this.#count++
    if (element === null) this.#begin(NULL_LENGTH)
    else if (this.#wire === "text") this.#addText(element as string)
    else if (this.#wire === "numeric") this.#addNumeric(element as number | bigint)
    else this.#addBigint(element as number | bigint)
  }

  finish(): BinaryArray {
    const { element, array } = OIDS[this.#wire]
    // One dimension, which may hold nulls, and counts from 1.
    for (const [place, field] of [1, 1, element, this.#count, 1].entries()) this.#view.setInt32(4 * place, field)
    return { [PgTypes.ParameterTypeId]: PgTypes.ParameterTypeId, oid: array, value: this.#bytes.subarray(0, this.#at) }
  }

  /** Makes room for an element, and gives its place. */
  #begin(length: number): number {
    const start = this.#at + LENGTH_BYTES
    const end = length < 0 ? start : start + length
    if (end > this.#bytes.length) {
      const larger = Buffer.allocUnsafe(Math.max(end, 4 * this.#bytes.length))
      this.#bytes.copy(larger, 0, 0, this.#at)
      this.#bytes = larger
      this.#view = new DataView(larger.buffer, larger.byteOffset, larger.length)
    }
    this.#view.setInt32(this.#at, length)
    this.#at = end
    return start
  }

  #addText(text: string): void {
    if (text.length <= MAX_LOOP_LENGTH) {
      const at = this.#begin(text.length)
      const bytes = this.#bytes
      let allBits = 0
      for (let index = 0; index < text.length; index++) allBits |= bytes[at + index] = text.charCodeAt(index)
      if (allBits < 0x80) return
      this.#at = at - LENGTH_BYTES
    }
    const at = this.#begin(Buffer.byteLength(text))
    this.#bytes.write(text, at)
  }

  #addBigint(value: number | bigint): void {
    const at = this.#begin(8)
    if (typeof value === "bigint") return this.#view.setBigInt64(at, value)
    this.#view.setInt32(at, Math.floor(value / 2 ** 32))
    this.#view.setUint32(at + 4, value >>> 0)
  }

  #addNumeric(value: number | bigint): void {
    const at = this.#begin(NUMERIC_BYTES)
    const view = this.#view
    let place = at + NUMERIC_BYTES - 2
    let rest: number
    if (typeof value === "bigint") {
      // After one step of long division on its halves the rest is a safe integer. Dividing a `bigint` is slow.
      view.setBigUint64(at, value < 0n ? -value : value)
      const high = Math.floor(view.getUint32(at) / NUMERIC_BASE)
      const carried = (view.getUint32(at) - high * NUMERIC_BASE) * 2 ** 32 + view.getUint32(at + 4)
      const low = Math.floor(carried / NUMERIC_BASE)
      view.setInt16(place, carried - low * NUMERIC_BASE)
      place -= 2
      rest = high * 2 ** 32 + low
    } else rest = Math.abs(value)
    for (; place >= at + 8; place -= 2) {
      const next = Math.floor(rest / NUMERIC_BASE)
      view.setInt16(place, rest - next * NUMERIC_BASE)
      rest = next
    }
    // The number of digits, the power of the first, the sign, and the scale.
    view.setInt16(at, NUMERIC_DIGITS)
    view.setInt16(at + 2, NUMERIC_DIGITS - 1)
    view.setInt16(at + 4, (typeof value === "bigint" ? value < 0n : value < 0) ? NEGATIVE : 0)
    view.setInt16(at + 6, 0)
  }
}

export const binaryArray = (wire: Wire, elements: ReadonlyArray<Element>): BinaryArray => {
  const writer = new ArrayWriter(wire)
  for (const element of elements) writer.add(element)
  return writer.finish()
}

/** Makes the driver send these arrays as they are. */
export const arrayTypes = (): PgTypes.Registry => {
  const registry = PgTypes.makeRegistry()
  for (const { array } of Object.values(OIDS)) {
    registry.register<Uint8Array>(array, { encode: Result.succeed, decode: Result.succeed })
  }
  return registry
}
