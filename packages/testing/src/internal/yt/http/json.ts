// YTsaurus's JSON. `JSON.parse` cannot read it: it rounds integers, and cannot tell 1 from 1.0.
import { ByteString, Yson } from "@weir/yson"
import { fail } from "../errors.ts"

export interface JsonOptions {
  /** Each byte of a string is one code point. */
  readonly encodeUtf8: boolean
}

const TOKEN = /\s*(?:("[^"\\]*(?:\\.[^"\\]*)*")|(-?\d+)((?:\.\d+)?(?:[eE][+-]?\d+)?)|(true|false|null|[[\]{}:,])|$)/y
const MAX_DEPTH = 256

class Reader {
  private readonly text: string
  private readonly options: JsonOptions
  private offset = 0

  constructor(text: string, options: JsonOptions) {
    this.text = text
    this.options = options
  }

  all(): Array<Yson.Value> {
    const values: Array<Yson.Value> = []
    for (let token = this.token(); token[0].trim() !== ""; token = this.token()) values.push(this.value(token, 0))
    return values
  }

  private malformed(): never {
    return fail(`Malformed JSON near character ${this.offset + 1}`)
  }

  private token(): RegExpExecArray {
    TOKEN.lastIndex = this.offset
    const token = TOKEN.exec(this.text) ?? this.malformed()
    this.offset = TOKEN.lastIndex
    return token
  }

  private value([, string, whole, fraction, sign]: RegExpExecArray, depth: number): Yson.Value {
    if (depth > MAX_DEPTH) fail(`The JSON nests deeper than ${MAX_DEPTH}`)
    if (string !== undefined) return this.string(string)
    if (whole !== undefined) return fraction === "" ? integer(BigInt(whole)) : Number(whole + fraction)
    if (sign === "[") return this.items("]", (token) => this.value(token, depth + 1))
    if (sign === "{") return fromObject(new Map(this.items("}", (token) => this.entry(token, depth + 1))))
    return sign === "null" ? null : sign === "true" ? true : sign === "false" ? false : this.malformed()
  }

  private entry([, key]: RegExpExecArray, depth: number): [string, Yson.Value] {
    if (key === undefined || this.token()[4] !== ":") this.malformed()
    return [this.string(key), this.value(this.token(), depth)]
  }

  private items<A>(close: string, item: (token: RegExpExecArray) => A): Array<A> {
    const first = this.token()
    if (first[4] === close) return []
    const items = [item(first)]
    for (let sign = this.token()[4]; sign !== close; sign = this.token()[4]) {
      items.push(sign === "," ? item(this.token()) : this.malformed())
    }
    return items
  }

  private string(quoted: string): string {
    let text: string
    try {
      text = JSON.parse(quoted)
    } catch {
      return this.malformed()
    }
    if (!this.options.encodeUtf8) return text.isWellFormed() ? text : this.malformed()
    if (/[\u0100-\uffff]/.test(text)) fail('JSON with "encode_utf8" cannot have a code point above 255')
    return ByteString.fromBytes(Buffer.from(text, "latin1"))
  }
}

const integer = (value: bigint): Yson.Value => {
  if (value < -(1n << 63n) || value >= 1n << 64n) fail(`The integer ${value} does not fit 64 bits`)
  return value < 1n << 63n ? value : new Yson.Uint64(value)
}

const fromObject = (object: Yson.Dictionary): Yson.Value => {
  const isWrapper = object.has("$value")
  for (const key of object.keys()) {
    const isAllowed = isWrapper ? key === "$value" || key === "$attributes" : !/^\$(?!\$)/.test(key)
    if (!isAllowed) fail(`The JSON key ${JSON.stringify(key)} is out of place; write a leading "$" as "$$"`)
  }
  if (!isWrapper) return new Map([...object].map(([key, value]) => [key.replace(/^\$/, ""), value]))
  const attributes = object.get("$attributes") ?? new Map()
  if (!Yson.isMap(attributes)) return fail('"$attributes" must be a map')
  const value = Yson.withoutAttributes(object.get("$value")!)
  return attributes.size === 0 ? value : new Yson.Attributed(attributes, value)
}

/** Any number of values, one after another. */
export const readJson = (bytes: Buffer, options: JsonOptions): Array<Yson.Value> =>
  new Reader(bytes.toString(), options).all()

export const writeJson = (root: Yson.Value, { encodeUtf8 }: JsonOptions): string => {
  const string = (text: string): string => {
    if (encodeUtf8) return Buffer.from(ByteString.toBytes(text)).toString("latin1")
    return text.isWellFormed() ? text : fail('JSON without "encode_utf8" cannot hold a string that is not UTF-8')
  }
  const map = (entries: Yson.Dictionary): Yson.Dictionary =>
    new Map([...entries].map(([key, value]) => [string(key.startsWith("$") ? `$${key}` : key), convert(value)]))
  const convert = (value: Yson.Value): Yson.Value => {
    if (typeof value === "string") return string(value)
    if (typeof value === "number" && !Number.isFinite(value)) fail(`JSON cannot hold ${value}`)
    if (value instanceof Yson.Attributed) {
      return new Yson.Attributed(map(value.attributes), convert(value.value) as Yson.Bare)
    }
    return Yson.isList(value) ? value.map(convert) : Yson.isMap(value) ? map(value) : value
  }
  return Yson.toJson(convert(root))
}
