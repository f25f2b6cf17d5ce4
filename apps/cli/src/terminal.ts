// Data goes to standard output; progress and messages go to standard error.
import { basename, delimiter, dirname, relative } from "node:path"
import { inspect } from "node:util"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import * as References from "effect/References"
import { asksForJsonLog, writeRecord } from "./jsonLog.ts"
import { withoutOwnPasswords } from "./passwords.ts"
import { withoutPassword } from "./postgresUrl.ts"

const CLEAR_LINE = "\r\u001b[2K"

export const logsJson: boolean = asksForJsonLog(process.argv)

let statusShown = false

const clearStatus = (): void => {
  if (statusShown) process.stderr.write(CLEAR_LINE)
  statusShown = false
}

/** Messages quote users' data, which must not be able to steer their terminal. */
const printable = (text: string): string =>
  text.replaceAll(/[^\P{Cc}\n\t]/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`)

/** A message of several lines is as grave as its gravest. */
const levelOf = (message: string): string =>
  /(^|: )error: /m.test(message) ? "ERROR" : /(^|: )warning: /m.test(message) ? "WARN" : "INFO"

export const sayNow = (message: string): void => {
  if (logsJson) return writeRecord({ level: levelOf(message), message: message.replace(/^(error|warning): /, "") })
  clearStatus()
  process.stderr.write(`${printable(withoutOwnPasswords(message))}\n`)
}

export const say = (message: string): Effect.Effect<void> => Effect.sync(() => sayNow(message))

/** Shows one line that the next replaces. It shows nothing unless standard error is a terminal. */
export const showStatus = (line: string): Effect.Effect<void> =>
  Effect.sync(() => {
    if (!process.stderr.isTTY || logsJson) return
    process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1))
    statusShown = true
  })

/** Waits until the lines are taken, so that a slow reader holds a scan back. */
export const print = (lines: ReadonlyArray<string>): Effect.Effect<void> =>
  lines.length === 0
    ? Effect.void
    : Effect.callback((resume) => {
        clearStatus()
        process.stdout.write(`${lines.join("\n")}\n`, (error?: NodeJS.ErrnoException | null) => {
          // A reader such as `head` has seen enough.
          if (error?.code === "EPIPE") process.exit(0)
          resume(Effect.void)
        })
      })

const asText = (value: unknown): string => (typeof value === "string" ? value : inspect(value))

const textLogger: Logger.Logger<unknown, void> = Logger.make(({ cause, fiber, logLevel, message }) => {
  const annotations = Object.entries(fiber.getRef(References.CurrentLogAnnotations))
  const text = [
    ...(Array.isArray(message) ? message : [message]).map(asText),
    ...annotations.map(([name, value]) => `${name}=${asText(value)}`),
    ...(cause.reasons.length > 0 ? [Cause.pretty(cause)] : []),
  ].join(" ")
  const label = logLevel === "Warn" ? "warning: " : logLevel === "Error" || logLevel === "Fatal" ? "error: " : ""
  sayNow(text.includes(label) ? text : label + text)
})

export const logger: Logger.Logger<unknown, void> = logsJson
  ? Logger.map(Logger.formatStructured, writeRecord)
  : textLogger

export const count = (value: number): string => Math.round(value).toLocaleString("en-US")

export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? "" : "s"}`

/** A command that can be pasted into a POSIX shell, once `PGPASSWORD` is set. */
export const shellCommand = (...words: Array<string>): string =>
  words
    .map(withoutPassword)
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ")

/** How the user calls this program: `weir` when their shell finds it, and otherwise by its script. */
export const selfCommand = (): Array<string> => {
  const script = process.argv[1] ?? ""
  const folder = dirname(script)
  // npm and npx add node_modules/.bin to PATH only while they run.
  const isOnPath = process.env.PATH?.split(delimiter).includes(folder) && basename(folder) !== ".bin"
  if (isOnPath) return [basename(script)]
  const nearby = relative(process.cwd(), script)
  return ["node", nearby.startsWith("..") ? script : nearby]
}
