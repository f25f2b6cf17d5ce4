// Where an export goes. A file takes its name only when it is complete.
import { randomBytes } from "node:crypto"
import { rmSync, statSync } from "node:fs"
import { type FileHandle, open, realpath, rename } from "node:fs/promises"
import { constants } from "node:os"
import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { CommandError } from "../CommandError.ts"
import { writeOut } from "../terminal.ts"

export interface Output {
  readonly write: (bytes: Uint8Array) => Effect.Effect<void, CommandError>
  readonly finish: Effect.Effect<void, CommandError>
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const

const standardOutput: Output = { write: writeOut, finish: Effect.void }

/** Removes the file when the scope closes, or when a signal ends the process. */
const removeAtEnd = (path: string): Effect.Effect<void, never, Scope.Scope> =>
  Effect.suspend(() => {
    const onSignal = (signal: (typeof SIGNALS)[number]): void => {
      rmSync(path, { force: true })
      process.exit(128 + constants.signals[signal])
    }
    for (const signal of SIGNALS) process.on(signal, onSignal)
    return Effect.addFinalizer(() =>
      Effect.sync(() => {
        for (const signal of SIGNALS) process.off(signal, onSignal)
        rmSync(path, { force: true })
      }),
    )
  })

/** `-` is standard output. */
export const openOutput = Effect.fnUntraced(function* (
  file: string,
): Effect.fn.Return<Output, CommandError, Scope.Scope> {
  if (file === "-" || file === "/dev/stdout") return standardOutput
  const io = <A>(run: () => Promise<A>): Effect.Effect<A, CommandError> =>
    Effect.tryPromise({
      try: run,
      // Node's message ends in the name of the scratch file.
      catch: (error) =>
        new CommandError({ message: `Cannot write ${file}: ${(error as Error).message.replace(/, \w+ '.*/s, "")}` }),
    })
  const opening = (path: string, flags: string, mode?: number): Effect.Effect<FileHandle, CommandError, Scope.Scope> =>
    Effect.acquireRelease(
      io(() => open(path, flags, mode)),
      (handle) => Effect.promise(() => handle.close()),
    )

  const existing = yield* io(async () => statSync(file, { throwIfNoEntry: false }))
  // A pipe or a device has no content to keep, and must not be replaced.
  if (existing !== undefined && !existing.isFile()) {
    const device = yield* opening(file, "w")
    return { write: (bytes) => io(() => device.writeFile(bytes)), finish: Effect.void }
  }
  // A file that may not be written to is not replaced either.
  if (existing !== undefined) yield* Effect.scoped(opening(file, "r+"))
  const target = existing === undefined ? file : yield* io(() => realpath(file))
  const scratch = join(dirname(target), `.weir-export-${randomBytes(6).toString("hex")}`)
  yield* removeAtEnd(scratch)
  const handle = yield* opening(scratch, "wx", existing && 0o600)
  return {
    write: (bytes) => io(() => handle.writeFile(bytes)),
    finish: io(async () => {
      if (existing !== undefined) await handle.chmod(existing.mode & 0o777)
      await handle.sync()
      await handle.close()
      await rename(scratch, target)
    }),
  }
})
