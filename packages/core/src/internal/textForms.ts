// YTsaurus keeps uuids and decimals as bytes. Weir keeps their text, which any reader of a table understands.
import { ByteString } from "@weir/yson"
import type { LogicalType } from "../LogicalType.ts"
import { expected, refuse } from "./failures.ts"

const UUID_TEXT = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i
const UUID_BYTES = 16
const A_UUID = "a uuid such as 123e4567-e89b-12d3-a456-426614174000"

/** YQL's text shows the first three groups with their bytes reversed. Applying this twice changes nothing. */
const swapUuidGroups = (bytes: Uint8Array): Buffer => {
  const swapped = Buffer.from(bytes)
  swapped.subarray(0, 4).swap32()
  swapped.subarray(4, 8).swap16()
  return swapped
}

export const canonicalUuid = (value: string): string => {
  if (UUID_TEXT.test(value)) return value.toLowerCase()
  const bytes = ByteString.toBytes(value)
  if (bytes.length !== UUID_BYTES) expected(A_UUID, value)
  return swapUuidGroups(bytes)
    .toString("hex")
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")
}

export const uuidBytes = (text: string): Uint8Array => swapUuidGroups(Buffer.from(text.replaceAll("-", ""), "hex"))

interface Decimal {
  readonly precision: number
  readonly scale: number
}

const DECIMAL_TEXT = /^([+-]?)(\d+)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/
const A_DECIMAL = "a decimal number such as 12.50"

const byteLength = ({ precision }: Decimal): number =>
  precision <= 9 ? 4 : precision <= 18 ? 8 : precision <= 38 ? 16 : 32

/** Added to the scaled integer so that the bytes sort as the numbers do. */
const bias = (type: Decimal): bigint => 1n << BigInt(byteLength(type) * 8 - 1)

const specials = (type: Decimal): ReadonlyMap<string, bigint> =>
  new Map([
    ["nan", bias(type) - 1n],
    ["inf", bias(type) - 2n],
    ["-inf", 2n - bias(type)],
  ])

const scaledFromText = (type: Decimal, text: string): bigint | undefined => {
  const match = DECIMAL_TEXT.exec(text)
  if (match === null) return specials(type).get(text.toLowerCase())
  const [, sign, whole, fraction = "", exponent = "0"] = match
  const digits = (whole + fraction).replace(/^0+/, "")
  if (digits === "") return 0n
  // The scaled integer has this many digits. Any digit after them must be zero.
  const length = digits.length - fraction.length + Number(exponent) + type.scale
  if (length < 1 || length > type.precision || /[1-9]/.test(digits.slice(length))) {
    refuse(`${text} does not fit decimal(${type.precision}, ${type.scale})`)
  }
  return BigInt(sign + digits.slice(0, length).padEnd(length, "0"))
}

const scaledFromBytes = (type: Decimal, bytes: Uint8Array): bigint | undefined =>
  bytes.length === byteLength(type) ? BigInt(`0x${Buffer.from(bytes).toString("hex")}`) - bias(type) : undefined

/** Takes text or YTsaurus's bytes. They cannot be confused: read as bytes, any decimal text is out of range. */
export const canonicalDecimal = (type: Decimal, value: string): string => {
  const scaled = scaledFromText(type, value) ?? scaledFromBytes(type, ByteString.toBytes(value))
  for (const [name, special] of specials(type)) if (scaled === special) return name
  const digits = scaled?.toString().replace("-", "")
  if (scaled === undefined || digits === undefined || digits.length > type.precision) {
    return expected(A_DECIMAL, value)
  }
  const padded = digits.padStart(type.scale + 1, "0")
  const point = padded.length - type.scale
  return `${scaled < 0n ? "-" : ""}${padded.slice(0, point)}${type.scale > 0 ? "." : ""}${padded.slice(point)}`
}

export const decimalBytes = (type: Decimal, text: string): Uint8Array => {
  const biased = (scaledFromText(type, text) ?? expected("a decimal number", text)) + bias(type)
  return Buffer.from(biased.toString(16).padStart(byteLength(type) * 2, "0"), "hex")
}

/**
 * Makes `check` take a string as text only. Otherwise any 16 letters would pass for the bytes of a uuid, and a word such
 * as "null" for those of a decimal.
 */
export const stringsAsText = <A>(type: LogicalType, check: (value: unknown) => A): ((value: unknown) => A) => {
  if (type.kind === "decimal") {
    return (value) =>
      typeof value === "string" && scaledFromText(type, value) === undefined ? expected(A_DECIMAL, value) : check(value)
  }
  if (type.kind !== "simple" || type.name !== "uuid") return check
  return (value) => (typeof value === "string" && !UUID_TEXT.test(value) ? expected(A_UUID, value) : check(value))
}
