import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { UsageError } from "../Computation.ts"
import { OutputCollector } from "../OutputCollector.ts"
import { RuntimeContext, type Service } from "../RuntimeContext.ts"
import { immediate } from "./batch/effects.ts"

export interface Services {
  readonly context: Service
  readonly output: OutputCollector["Service"]
}

/** Makes a row handler of a function that never waits, and runs the services' effects with `runNow`. */
export const plainHandler =
  <Input>(handle: (services: Services, input: Input) => void) =>
  (input: Input): Effect.Effect<void, UsageError, RuntimeContext | OutputCollector> =>
    Effect.withFiber(({ context: provided }) => {
      const context = Context.getUnsafe(provided, RuntimeContext)
      const output = Context.getUnsafe(provided, OutputCollector)
      return immediate(handle, { context, output }, input)
    })
