import { spawn } from "node:child_process"
import { constants } from "node:os"
import * as Effect from "effect/Effect"
import { CommandError } from "../CommandError.ts"

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const

/** Runs Flow's runner as if it had taken this process's place: it gets the signals, and gives the exit code. */
export const runFlowServer = (program: string, args: ReadonlyArray<string>): Effect.Effect<void, CommandError> =>
  Effect.callback((resume) => {
    // With a mode, it would be a controller or a worker.
    const child = spawn(program, args, { stdio: "inherit", env: { ...process.env, YT_FLOW_MODE: undefined } })
    for (const signal of SIGNALS) process.on(signal, () => child.kill(signal))
    child.on("error", ({ code, message }: NodeJS.ErrnoException) => {
      const reason = code === "ENOENT" ? "there is no such program." : message
      resume(Effect.fail(new CommandError({ message: `Cannot run ${program}: ${reason}` })))
    })
    child.on("exit", (code, signal) => {
      const exitCode = code ?? 128 + constants.signals[signal!]
      resume(exitCode === 0 ? Effect.void : Effect.fail(new CommandError({ message: "", exitCode })))
    })
  })
