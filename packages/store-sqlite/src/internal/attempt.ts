import type { StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import { setTimeout } from "node:timers/promises"
import { explain } from "./failures.ts"

/** Runs work that leaves nothing behind when it throws, and runs it again while the file is locked. */
export type Attempt = <A>(work: () => A) => Effect.Effect<A, StoreError>

// The lock's holder lives in real time, so this ignores the Clock service.
const pause = Effect.promise(() => setTimeout(2))

/** SQLite's own wait would block the event loop, and it is skipped when the journal mode changes. */
export const attempter =
  (file: string, busyMilliseconds: number): Attempt =>
  <A>(work: () => A) => {
    const until = (deadline: number): Effect.Effect<A, StoreError> => {
      try {
        return Effect.succeed(work())
      } catch (cause) {
        const error = explain(file, cause)
        if (!error.isRetryable || performance.now() >= deadline) return Effect.fail(error)
        return Effect.flatMap(pause, () => until(deadline))
      }
    }
    return Effect.suspend(() => until(performance.now() + busyMilliseconds))
  }
