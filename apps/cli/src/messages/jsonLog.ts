// `--log-format json`: every line on standard error is one JSON object.
import { inspect } from "node:util"
import { escapeControls } from "./escapeControls.ts"
import { withoutOwnPasswords } from "./passwords.ts"

/** The fields of Effect's structured logger, of which a plain message has only the first two. */
export interface LogRecord {
  readonly level: string
  readonly message: unknown
}

const writeAsIs = process.stderr.write.bind(process.stderr)

/** It is read ahead of the parser, so that the parser's own complaints are JSON too. */
export const asksForJsonLog = (words: ReadonlyArray<string>): boolean =>
  words
    .slice(0, words.includes("--") ? words.indexOf("--") : undefined)
    .some((word, index) => word === "--log-format=json" || (word === "--log-format" && words[index + 1] === "json"))

// Node 20 has no `JSON.rawJSON`, so an integer goes through as a marked string, and then loses its quotes.
const MARK = Math.random().toString(36).slice(2)
const MARKED = new RegExp(`"${MARK}:(-?\\d+)"`, "g")

const replacer = (_: string, value: unknown): unknown => {
  if (typeof value === "bigint") return `${MARK}:${value}`
  if (typeof value === "string") return withoutOwnPasswords(value)
  const hasNoFields = value instanceof Error || value instanceof Map || value instanceof Set
  return hasNoFields ? withoutOwnPasswords(inspect(value)) : value
}

const stringify = (record: LogRecord): string => {
  const timestamp = new Date().toISOString()
  try {
    return JSON.stringify({ timestamp, ...record }, replacer)
  } catch {
    // The record has a circular reference.
    return JSON.stringify({ timestamp, level: record.level, message: inspect(record.message) }, replacer)
  }
}

/** JSON allows some characters as they are that a terminal obeys, or at which some readers split lines. */
const toLine = (record: LogRecord): string => `${escapeControls(stringify(record).replaceAll(MARKED, "$1"))}\n`

export const writeRecord = (record: LogRecord): void => void writeAsIs(toLine(record))

/** Turns any other write to standard error into a log record: a handler's `console.error`, a library, or Node's warnings. */
export const wrapStandardError = (): void => {
  process.stderr.write = (chunk: string | Uint8Array, ...rest: Array<unknown>): boolean => {
    const message = (typeof chunk === "string" ? chunk : Buffer.from(chunk).toString()).trimEnd()
    const done = rest.find((each): each is () => void => typeof each === "function")
    return writeAsIs(message === "" ? "" : toLine({ level: "WARN", message }), done)
  }
}
