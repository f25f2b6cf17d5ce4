// Data goes to standard output; progress and messages go to standard error.
import { basename, delimiter, dirname, relative } from "node:path"
import * as Effect from "effect/Effect"
import { withFlags } from "./messages/flags.ts"
import { escapeControls, printable } from "./messages/escapeControls.ts"
import { asksForJsonLog, writeRecord } from "./messages/jsonLog.ts"
import { withoutOwnPasswords } from "./messages/passwords.ts"
import { withoutPassword } from "./urls/postgresUrl.ts"

const CLEAR_LINE = "\r\u001b[2K"

export const logsJson: boolean = asksForJsonLog(process.argv)

let statusShown = false

const clearStatus = (): void => {
  if (statusShown) process.stderr.write(CLEAR_LINE)
  statusShown = false
}

/** A message of several lines is as grave as its gravest. */
const levelOf = (message: string): string =>
  /(^|: )error: /m.test(message) ? "ERROR" : /(^|: )warning: /m.test(message) ? "WARN" : "INFO"

export const sayNow = (text: string): void => {
  const message = withFlags(text)
  if (logsJson) return writeRecord({ level: levelOf(message), message: message.replace(/^(error|warning): /, "") })
  clearStatus()
  process.stderr.write(`${printable(withoutOwnPasswords(message))}\n`)
}

export const say = (message: string): Effect.Effect<void> => Effect.sync(() => sayNow(message))

/** Shows one line that the next replaces. It shows nothing unless standard error is a terminal. */
export const showStatus = (line: string): Effect.Effect<void> =>
  Effect.sync(() => {
    if (!process.stderr.isTTY || logsJson) return
    process.stderr.write(CLEAR_LINE + escapeControls(line).slice(0, (process.stderr.columns || 80) - 1))
    statusShown = true
  })

/** Waits until the data is taken, so that a slow reader holds a scan back. */
export const writeOut = (data: string | Uint8Array): Effect.Effect<void> =>
  Effect.callback((resume) => {
    clearStatus()
    process.stdout.write(data, (error?: NodeJS.ErrnoException | null) => {
      // A reader such as `head` has seen enough.
      if (error?.code === "EPIPE") process.exit(0)
      resume(Effect.void)
    })
  })

export const print = (lines: ReadonlyArray<string>): Effect.Effect<void> =>
  lines.length === 0 ? Effect.void : writeOut(`${lines.join("\n")}\n`)

/** `toLocaleString` would load its locale data, which a short run notices. */
export const count = (value: number): string => String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",")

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
