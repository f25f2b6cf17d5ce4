import { readFileSync } from "node:fs"
import * as NodeServices from "@effect/platform-node/NodeServices"
import * as Cause from "effect/Cause"
import * as CliError from "effect/cli/CliError"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Logger from "effect/Logger"
import * as Command from "effect/cli/Command"
import { CommandError } from "./CommandError.ts"
import { weir } from "./grammar.ts"
import { logger, sayNow } from "./terminal.ts"
import { usageLayer } from "./usage.ts"

const { version } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")) as { version: string }

/** Says what went wrong, and gives the exit code. */
const explain = (cause: Cause.Cause<unknown>): number => {
  const error = Cause.squash(cause)
  // The parser has printed its own message, with the usage.
  if (CliError.isCliError(error)) return error._tag === "ShowHelp" && error.errors.length === 0 ? 0 : 2
  if (!Cause.hasFails(cause) || !(error instanceof Error)) sayNow(`error: ${Cause.pretty(cause)}`)
  else if (error.name === "SpecError") sayNow(error.message)
  else if (error.message !== "") sayNow(`error: ${error.message}`)
  else if (!(error instanceof CommandError)) sayNow(`error: ${Cause.pretty(cause)}`)
  return (error instanceof CommandError && error.exitCode) || 1
}

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // A reader such as `head` has seen enough.
  if (error.code !== "EPIPE") sayNow(`error: Cannot write to standard output: ${error.message}`)
  process.exit(error.code === "EPIPE" ? 0 : 1)
})

// A run goes on when nobody reads its messages any more.
process.stderr.on("error", () => {})

// Node would otherwise end without a word.
process.once("beforeExit", () => {
  sayNow("error: The pipeline's code waits for a promise that nothing is left to settle.")
  process.exitCode = 1
})

const exit = await Command.run(weir, { version }).pipe(
  Effect.provide([NodeServices.layer, usageLayer, Logger.layer([logger])]),
  Effect.runPromiseExit,
)
const code = Exit.isSuccess(exit) ? 0 : explain(exit.cause)
// A user's code may have left a socket or a timer open, which must not keep the command alive.
process.stdout.write("", () => process.stderr.write("", () => process.exit(code)))
