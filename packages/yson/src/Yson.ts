/** Lossless YSON. Parsers take text, binary or a mix. Writers throw a `YsonError` for whatever is not a `Value`. */
import type { Buffer } from "node:buffer"
import * as Result from "effect/Result"
import { toBytes } from "./ByteString.ts"
import { BinaryWriter } from "./internal/BinaryWriter.ts"
import { JsonWriter } from "./internal/JsonWriter.ts"
import { type ParseOptions, Parser } from "./internal/Parser.ts"
import { advance, startOfInput } from "./internal/Position.ts"
import { TextWriter } from "./internal/TextWriter.ts"
import { asBuffer, describeStray, encode, findStray } from "./internal/utf8.ts"
import type { Dictionary, List, Value } from "./internal/Value.ts"
import { YsonError } from "./YsonError.ts"

export { equals } from "./internal/equals.ts"
export type { ParseOptions } from "./internal/Parser.ts"
export type { Position } from "./internal/Position.ts"
export { Positions } from "./internal/Positions.ts"
export type { Bare, Dictionary, List, Value } from "./internal/Value.ts"
export { Attributed, isList, isMap, Uint64, withoutAttributes } from "./internal/Value.ts"

/** By default a value takes one line, with no spaces. */
export interface WriteOptions {
  /** Indents, with one item a line. */
  readonly pretty?: boolean | undefined
}

const refuseStray = (input: string): never => {
  const before = toBytes(input.slice(0, findStray(input)))
  throw new YsonError({ reason: describeStray(input), position: advance(startOfInput, before, 0, before.length) })
}

const makeParser = (input: string | Uint8Array, options: ParseOptions | undefined): Parser => {
  const bytes: Buffer = typeof input === "string" ? (encode(input) ?? refuseStray(input)) : asBuffer(input)
  return new Parser(bytes, 0, bytes.length, startOfInput, options)
}

const attempt = <A>(run: () => A): Result.Result<A, YsonError> => {
  try {
    return Result.succeed(run())
  } catch (error) {
    if (error instanceof YsonError) return Result.fail(error)
    throw error
  }
}

/** As `parse`, but throws the `YsonError`. */
export const parseUnsafe = (input: string | Uint8Array, options?: ParseOptions): Value =>
  makeParser(input, options).node()

/** Reads one value. */
export const parse = (input: string | Uint8Array, options?: ParseOptions): Result.Result<Value, YsonError> =>
  attempt(() => parseUnsafe(input, options))

/** Reads `a;b;`, the items of a list without its brackets. */
export const parseListFragment = (input: string | Uint8Array, options?: ParseOptions): Result.Result<List, YsonError> =>
  attempt(() => makeParser(input, options).listFragment())

/** Reads `a=1;b=2;`, the entries of a map without its braces. */
export const parseMapFragment = (
  input: string | Uint8Array,
  options?: ParseOptions,
): Result.Result<Dictionary, YsonError> => attempt(() => makeParser(input, options).mapFragment())

/** ASCII text, byte for byte as YTsaurus writes it: `[1;"value";]`. */
export const toText = (value: Value, options?: WriteOptions): string =>
  new TextWriter(options?.pretty === true).write("node", value).text

/** Each item ends with `;` and a newline, so fragments can be joined end to end. */
export const toTextListFragment = (items: List, options?: WriteOptions): string =>
  new TextWriter(options?.pretty === true).write("listFragment", items).text

/** Writes `k=v;` and a newline for each entry, without braces. */
export const toTextMapFragment = (entries: Dictionary, options?: WriteOptions): string =>
  new TextWriter(options?.pretty === true).write("mapFragment", entries).text

/** Binary scalars between the same brackets as text has. The result shares its memory with nothing. */
export const toBinary = (value: Value): Uint8Array => new BinaryWriter().write("node", value).toBytes()

/** Each item ends with `;`, so fragments can be joined end to end. */
export const toBinaryListFragment = (items: List): Uint8Array =>
  new BinaryWriter().write("listFragment", items).toBytes()

/** Writes `k=v;` for each entry, without braces. */
export const toBinaryMapFragment = (entries: Dictionary): Uint8Array =>
  new BinaryWriter().write("mapFragment", entries).toBytes()

/**
 * JSON with exact, bare integers. A whole double keeps `.0`; the others that JSON lacks are "nan", "inf" and "-inf". A
 * value with attributes is `{"$attributes":…,"$value":…}`.
 */
export const toJson = (value: Value, options?: WriteOptions): string =>
  new JsonWriter(options?.pretty === true).write("node", value).text
