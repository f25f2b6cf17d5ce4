// Turns Parquet's values into JSON values, so that they fill columns by the same rules. hyparquet would round decimals
// and timestamps, and turn the keys of maps into strings, so it is shown a schema without those types.
import { Buffer } from "node:buffer"
import { ByteString } from "@weir/yson"
import type { ParquetParsers, SchemaElement, SchemaTree } from "hyparquet"
import { type Json, JsonDecimal, JsonNumber } from "./exactJson.ts"
import { refuse } from "./Format.ts"
import { doubleToText } from "./numbers.ts"

/** Takes what hyparquet gives for a value that is not null. Throws `IllegalArgument`. */
type Convert = (value: unknown) => Json

/** A file may state a type in the current way, in the older way, or in both. */
export const kindOf = ({ logical_type, converted_type }: SchemaElement): string | undefined =>
  logical_type?.type ?? converted_type

/** The element as hyparquet is to see it. */
export const plainElement = (element: SchemaElement): SchemaElement => {
  const kind = kindOf(element)
  if (/^(INTEGER|UINT_\d+|FLOAT16|UUID)$/.test(kind ?? "")) return element
  const { logical_type: _logical, converted_type: _converted, ...plain } = element
  return element.type === "BYTE_ARRAY" && kind !== "DECIMAL" ? { ...plain, converted_type: "UTF8" } : plain
}

export const PARSERS: Partial<ParquetParsers> = {
  stringFromBytes: (bytes) => ByteString.fromBytes(bytes),
  timestampFromNanoseconds: (nanos) => nanos,
}

const fromPlain: Convert = (value) => {
  if (typeof value === "number" || typeof value === "bigint") return new JsonNumber(String(value))
  return value instanceof Uint8Array ? ByteString.fromBytes(value) : (value as string | boolean)
}

const fromDouble: Convert = (value) => {
  const text = doubleToText(value as number)
  return Number.isFinite(value) ? new JsonNumber(text) : text
}

const fromDecimal =
  (scale: number): Convert =>
  (value) => {
    const scaled =
      value instanceof Uint8Array
        ? BigInt.asIntN(8 * value.length, BigInt(`0x0${Buffer.from(value).toString("hex")}`))
        : BigInt(value as number | bigint)
    const digits = String(scaled < 0n ? -scaled : scaled).padStart(scale + 1, "0")
    const text = scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`
    return new JsonDecimal(scaled < 0n ? `-${text}` : text)
  }

const DAY_MILLIS = 86_400_000

/** Without the fraction of a second and the zone. */
const isoSeconds = (millis: number): string => {
  const date = new Date(millis)
  if (Number.isNaN(date.getTime())) refuse("the date is too far from 1970")
  return date.toISOString().slice(0, -".000Z".length)
}

/** Gives ISO 8601 with every digit that the value has, and without a zone. */
const fromTime = (element: SchemaElement): ((value: unknown) => string) => {
  const { logical_type: logical, converted_type: converted } = element
  const unit = logical !== undefined && "unit" in logical ? logical.unit : converted
  const digits = unit?.endsWith("MILLIS") ? 3 : unit?.endsWith("MICROS") ? 6 : 9
  const perSecond = 10n ** BigInt(digits)
  return (value) => {
    const count = BigInt(value as number | bigint)
    const rest = ((count % perSecond) + perSecond) % perSecond
    const fraction = String(rest)
      .padStart(digits, "0")
      .replace(/(000)+$/, "")
    return isoSeconds(Number((count - rest) / perSecond) * 1000) + (fraction === "" ? "" : `.${fraction}`)
  }
}

const fromLeaf = (element: SchemaElement): Convert => {
  const { type, logical_type: logical } = element
  const kind = kindOf(element) ?? ""
  if (kind === "DECIMAL") return fromDecimal(logical?.type === "DECIMAL" ? logical.scale : (element.scale ?? 0))
  if (kind === "DATE") return (days) => isoSeconds((days as number) * DAY_MILLIS).split("T")[0]
  if (kind.startsWith("TIME") || type === "INT96") {
    const toText = fromTime(element)
    return /^TIME(_|$)/.test(kind) ? (value) => toText(value).split("T")[1] : (value) => `${toText(value)}Z`
  }
  return type === "DOUBLE" || type === "FLOAT" || kind === "FLOAT16" ? fromDouble : fromPlain
}

type Group = Readonly<Record<string, unknown>>

const fromMember = (node: SchemaTree): Convert => {
  const convert = fromParquet(node)
  return (group) => convert((group as Group)[node.element.name])
}

/** Converts each entry of the repeated group inside a list or a map. */
const fromEntries =
  <A>({ element }: SchemaTree, convert: (entry: unknown) => A) =>
  (group: unknown): Array<A> =>
    ((group as Group)[element.name] as ReadonlyArray<unknown>).map((entry) => convert(entry))

const fromList = ({ element, children: [repeated] }: SchemaTree): Convert => {
  // In older files the repeated field is the item itself, which Parquet's specification tells by these names.
  const isItem = repeated.children.length !== 1 || ["array", `${element.name}_tuple`].includes(repeated.element.name)
  return isItem ? fromMember(repeated) : fromEntries(repeated, fromMember(repeated.children[0]))
}

/** A map whose keys are text becomes an object, and any other a list of pairs. */
const fromMap = ({ children: [repeated] }: SchemaTree): Convert => {
  const [key, value] = repeated.children.map(fromMember)
  const toPairs = fromEntries(repeated, (entry) => [key(entry), value(entry)])
  const hasTextKeys = plainElement(repeated.children[0].element).converted_type === "UTF8"
  return hasTextKeys ? (group) => new Map(toPairs(group) as Array<[string, Json]>) : toPairs
}

const fromPresent = (node: SchemaTree): Convert => {
  const { element, children } = node
  const kind = kindOf(element)
  if (kind === "VARIANT" || kind === "INTERVAL") return () => refuse(`Parquet's type ${kind} is not supported`)
  if (children.length === 0) return fromLeaf(element)
  const isCollection = children.length === 1 && children[0].element.repetition_type === "REPEATED"
  if (isCollection && kind === "LIST") return fromList(node)
  if (isCollection && kind?.startsWith("MAP") && children[0].children.length === 2) return fromMap(node)
  const members = children.map((child) => [child.element.name, fromMember(child)] as const)
  return (group) => new Map(members.map(([name, convert]) => [name, convert(group)]))
}

/** Makes the function that converts the values of a field, as hyparquet reads them by `plainElement` and `PARSERS`. */
export const fromParquet = (node: SchemaTree): Convert => {
  const convert = fromPresent(node)
  if (node.element.repetition_type === "REPEATED")
    return (items) => (items as ReadonlyArray<unknown>).map((item) => convert(item))
  return (value) => (value === null || value === undefined ? null : convert(value))
}
