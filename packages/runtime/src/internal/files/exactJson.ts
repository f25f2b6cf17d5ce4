// `JSON.parse` rounds numbers and reorders keys such as "1". This second pass keeps both, for the rows that need it.
import { refuse } from "./Format.ts"

export class JsonNumber {
  readonly text: string
  constructor(text: string) {
    this.text = text
  }
}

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
        value = JSON.parse(text.slice(start, at)) as string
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

export const parseExact = (text: string): Json => {
  try {
    JSON.parse(text)
  } catch (error) {
    refuse(`expected JSON: ${(error as Error).message}`)
  }
  return reparse(text)
}

// A number that is not whole can round to a whole one only with many digits, or by underflow.
const LONG_NUMBER = /[\d.]{17,}|[eE]-0*[1-9]\d\d/g

/** The index of the next text that `JSON.parse` may round to a safe integer, or `Infinity`. */
export const findDoubtfulNumber = (text: string, from: number): number => {
  LONG_NUMBER.lastIndex = from
  for (let match = LONG_NUMBER.exec(text); match !== null; match = LONG_NUMBER.exec(text)) {
    const hasExponent = /[eE]/.test(match[0][0] + text.charAt(LONG_NUMBER.lastIndex))
    if (hasExponent || Number.isSafeInteger(Number(match[0]))) return match.index
  }
  return Infinity
}
