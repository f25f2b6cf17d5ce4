// `JSON.parse` rounds numbers and reorders keys such as "1". This second pass keeps both, for the rows that need it.
import { BLOCK_BYTES, detach, refuse } from "./Format.ts"
import { MAX_DEPTH, MAX_ROW_VALUES } from "./limits.ts"

export class JsonNumber {
  readonly text: string
  constructor(text: string) {
    this.text = text
  }
}

/** A number that its file declares to be a decimal. A column that is not numeric takes its text, which loses no digit. */
export class JsonDecimal extends JsonNumber {}

export type Json = null | boolean | string | JsonNumber | Array<Json> | Map<string, Json>

const BACKSLASH = 0x5c
const NUMBER = /[-+.\deE]+/y

const endOfString = (text: string, start: number): number => {
  for (let end = text.indexOf('"', start + 1); ; end = text.indexOf('"', end + 1)) {
    let before = end - 1
    while (text.charCodeAt(before) === BACKSLASH) before--
    if ((end - before) % 2 === 1) return end + 1
  }
}

const stringOf = (token: string): string => (token.includes("\\") ? JSON.parse(token) : detach(token.slice(1, -1)))

/** `text` must have passed `JSON.parse`, since nothing is checked here. No string in the result is a slice of it. */
export const reparse = (text: string): Json => {
  const top: Array<Json> = []
  const outer: Array<Array<Json> | Map<string, Json>> = []
  let container: Array<Json> | Map<string, Json> = top
  let key: string | undefined
  for (let at = 0; at < text.length;) {
    const start = at++
    let value: Json
    switch (text[start]) {
      case " ":
      case "\t":
      case "\r":
      case "\n":
      case ",":
      case ":":
        continue
      case "}":
      case "]":
        container = outer.pop()!
        continue
      case "{":
        value = new Map()
        break
      case "[":
        value = []
        break
      case '"':
        at = endOfString(text, start)
        value = stringOf(text.slice(start, at))
        break
      case "n":
      case "t":
      case "f":
        value = text[start] === "n" ? null : text[start] === "t"
        at = start + String(value).length
        break
      default:
        NUMBER.lastIndex = start
        NUMBER.test(text)
        at = NUMBER.lastIndex
        value = new JsonNumber(text.slice(start, at))
    }
    if (Array.isArray(container)) {
      container.push(value)
    } else if (key === undefined) {
      key = value as string
    } else {
      container.set(key, value)
      key = undefined
    }
    if (value instanceof Map || Array.isArray(value)) {
      outer.push(container)
      container = value
    }
  }
  return top[0]
}

/** A level of YSON with attributes takes two of JSON. */
export const MAX_JSON_DEPTH = 2 * MAX_DEPTH

export const TOO_DEEP = `the value is nested too deeply: the limit is ${MAX_DEPTH} levels`

const requireModest = (text: string): void => {
  let depth = 0
  let values = 0
  for (let at = 0; at < text.length; at++) {
    const char = text[at]
    if (char === '"') {
      for (at++; at < text.length && text[at] !== '"'; at++) if (text[at] === "\\") at++
    } else if (char === "]" || char === "}") {
      depth--
    } else if (char === "[" || char === "{" || char === ",") {
      if (char !== "," && ++depth > MAX_JSON_DEPTH + 1) refuse(TOO_DEEP)
      if (++values > MAX_ROW_VALUES) refuse(`the row holds more than ${MAX_ROW_VALUES} values`)
    }
  }
}

/** `JSON.parse`, but long text that would take too much memory is refused first, with `IllegalArgument`. */
export const parseBounded = (text: string): unknown => {
  if (text.length > BLOCK_BYTES) requireModest(text)
  return JSON.parse(text)
}

export const parseExact = (text: string): Json => {
  try {
    parseBounded(text)
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error
    refuse(`expected JSON: ${error.message}`)
  }
  return reparse(text)
}
