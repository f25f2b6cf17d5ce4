import type * as Effect from "effect/Effect"
import type { UsageError } from "../Computation.ts"
import type * as OutputCollector from "../OutputCollector.ts"
import * as RuntimeContext from "../RuntimeContext.ts"
import { immediate, using } from "./batch/effects.ts"

/** One object is both services of a call. */
export type Services = RuntimeContext.Service & OutputCollector.Service

/** Makes a row handler of a function that never waits, and that runs the services' effects with `runNow`. */
export const plainHandler =
  <Input>(handle: (services: Services, input: Input) => void) =>
  (input: Input): Effect.Effect<void, UsageError, RuntimeContext.RuntimeContext> =>
    using(RuntimeContext.RuntimeContext, run<Input>, handle, input)

const run = <Input>(
  service: RuntimeContext.Service,
  handle: (services: Services, input: Input) => void,
  input: Input,
): Effect.Effect<void, UsageError> => immediate(handle, service as Services, input)
