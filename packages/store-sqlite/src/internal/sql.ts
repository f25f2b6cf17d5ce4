// Exact and fast ways to read many values through the driver, which has a high cost per call and per row.
import * as Cell from "@weir/core/Cell"
import { ByteString } from "@weir/yson"
import { Buffer } from "node:buffer"
import type { Connection, Parameter } from "./Connection.ts"

export const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`

/** SQLite's names ignore the case of ASCII letters only. */
export const foldCase = (name: string): string => name.replaceAll(/[A-Z]/g, (letter) => letter.toLowerCase())

/** A string with NUL, or with bytes that are not UTF-8, binds as a BLOB, which the statement must cast to TEXT. */
export const text = (value: string): Parameter =>
  value.isWellFormed() && !value.includes("\0") ? value : Buffer.from(ByteString.toBytes(value))

/** The place for a parameter made by `text`. */
export const TEXT = "CAST(? AS TEXT)"

/** A parameter for LIMIT, which takes a negative number for no limit. */
export const rowLimit = (limit: number): bigint => BigInt(limit > 0 ? Math.ceil(Math.min(limit, 2 ** 53)) : 0)

export class Real {
  readonly value: number

  constructor(value: number) {
    this.value = value
  }
}

/** A value as SQLite holds it: NULL, an INTEGER in the form of a cell, TEXT as a byte string, a REAL or a BLOB. */
export type Stored = null | number | bigint | string | Real | Uint8Array

export const toNumber = (stored: Stored): number => (stored instanceof Real ? stored.value : Number(stored))

export type Query = (parameters: ReadonlyArray<Parameter>) => Array<Array<Stored>>

const fromSwapped = (value: Parameter): Stored => {
  if (typeof value === "bigint") return Cell.integer(value)
  if (typeof value === "number") return new Real(value)
  if (typeof value === "string") return Buffer.from(value, "hex")
  return value === null ? null : ByteString.fromBytes(value)
}

/** `SELECT columns rest`. TEXT travels as bytes, since it need not be UTF-8, and so a BLOB travels as hex text. */
export const query = (connection: Connection, columns: ReadonlyArray<string>, rest: string): Query => {
  const swapped = columns.map(
    (name) =>
      `CASE typeof(${name}) WHEN 'text' THEN CAST(${name} AS BLOB) WHEN 'blob' THEN hex(${name}) ELSE ${name} END`,
  )
  const sql = `SELECT ${swapped.join(", ")} ${rest}`
  return (parameters) => connection.rows(sql, parameters).map((row) => row.map(fromSwapped))
}

const MAX_FUNCTION_ARGUMENTS = 127
const MAX_PACKED_TEXT = 4096
/** Stands for a value that JSON cannot carry exactly, or that would make it too long. */
const UNPACKED = 0.5

const packed = (name: string): string =>
  `CASE typeof(${name}) WHEN 'integer' THEN ${name} WHEN 'null' THEN NULL ` +
  `WHEN 'text' THEN iif(octet_length(${name}) > ${MAX_PACKED_TEXT}, ${UNPACKED}, ${name}) ELSE ${UNPACKED} END`

const isExact = (value: Stored): boolean => typeof value !== "number" || Number.isSafeInteger(value)

/**
 * As `query`, for a bounded number of rows, which come back as one JSON text. That is 1.5 times as fast, but carries
 * only short texts and small integers: from the first other value on, this is `query`.
 */
export const packedQuery = (connection: Connection, columns: ReadonlyArray<string>, rest: string): Query => {
  const byRows = query(connection, columns, rest)
  const aliases = columns.map((_, index) => `c${index}`)
  const inner = `SELECT ${columns.map((name, index) => `${name} AS ${aliases[index]}`).join(", ")} ${rest}`
  const sql = `SELECT CAST(json_group_array(json_array(${aliases.map(packed).join(", ")})) AS BLOB) FROM (${inner})`
  let packs = columns.length <= MAX_FUNCTION_ARGUMENTS
  return (parameters) => {
    if (packs) {
      const json = ByteString.fromBytes(connection.rows(sql, parameters)[0][0] as Uint8Array)
      const rows = JSON.parse(json) as Array<Array<Stored>>
      if (rows.every((row) => row.every(isExact))) return rows
      packs = false
    }
    return byRows(parameters)
  }
}
