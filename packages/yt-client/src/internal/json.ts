// YTsaurus's JSON, which errors come in. Each character of a string stands for one byte.
import { ByteString, Yson } from "@weir/yson"
import { Buffer } from "node:buffer"
import type { ErrorTree } from "../YtError.ts"

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/gs

const toText = (text: string): string =>
  /[\u0100-\uffff]/.test(text) ? text : ByteString.fromBytes(Buffer.from(text, "latin1"))

const toNumber = (text: string): Yson.Value => {
  if (!/^-?\d{1,20}$/.test(text)) return Number(text)
  const integer = BigInt(text)
  if (BigInt.asIntN(64, integer) === integer) return integer
  return BigInt.asUintN(64, integer) === integer ? new Yson.Uint64(integer) : Number(text)
}

const convert = (value: unknown): Yson.Value => {
  if (typeof value === "string") return value.startsWith("n") ? toNumber(value.slice(1)) : toText(value.slice(1))
  if (Array.isArray(value)) return value.map(convert)
  if (typeof value !== "object" || value === null) return value as boolean | null
  return new Map(Object.entries(value).map(([key, item]) => [toText(key.slice(1)), convert(item)]))
}

/** `JSON.parse` rounds 64-bit integers, so each number and string first becomes a string with a tag in front. */
export const parseJson = (text: string): Yson.Value | undefined => {
  try {
    const tagged = text.replace(TOKEN, (token) => (token.startsWith('"') ? `"s${token.slice(1)}` : `"n${token}"`))
    return convert(JSON.parse(tagged))
  } catch {
    return undefined
  }
}

const toErrorTree = (value: Yson.Value | undefined): ErrorTree | undefined => {
  if (!Yson.isMap(value)) return undefined
  const [code, message, attributes, inner] = ["code", "message", "attributes", "inner_errors"].map((name) =>
    value.get(name),
  )
  if (typeof message !== "string" || typeof code !== "bigint") return undefined
  return {
    code: Number(code),
    message,
    attributes: Yson.isMap(attributes) ? attributes : new Map(),
    innerErrors: Yson.isList(inner) ? inner.flatMap((each) => toErrorTree(each) ?? []) : [],
  }
}

export const parseErrorTree = (text: string): ErrorTree | undefined => toErrorTree(parseJson(text))
