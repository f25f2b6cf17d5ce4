// What `weir companion` and a deployed bundle have in common.
import { constants } from "node:os"
import * as Companion from "@weir/companion/Companion"
import * as Effect from "effect/Effect"
import { CommandError } from "../CommandError.ts"
import { tuneHeap } from "../heap.ts"
import type { LoadedPipeline } from "../loader/loadPipeline.ts"

const STOP_MILLIS = 10_000

const interruption = Effect.callback<never, CommandError>((resume) => {
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    const exitCode = 128 + constants.signals[signal]
    process.on(signal, () => {
      // A layer that never closes must not keep the process alive.
      setTimeout(() => process.exit(exitCode), STOP_MILLIS)
      resume(Effect.fail(new CommandError({ message: "", exitCode })))
    })
  }
})

/** Serves until Ctrl-C or SIGTERM, and then closes the pipeline's layers. */
export const serve = (pipeline: LoadedPipeline, host?: string): Effect.Effect<never, unknown> =>
  Effect.andThen(Effect.sync(tuneHeap), Effect.raceFirst(interruption, Companion.main(pipeline, { host })))
