import * as Effect from "effect/Effect"
import { IllegalArgument, IllegalState, UnsupportedOperation } from "../../Errors.ts"

export const isUsageError = (error: unknown): error is IllegalArgument | IllegalState | UnsupportedOperation =>
  error instanceof IllegalArgument || error instanceof IllegalState || error instanceof UnsupportedOperation

/** Turns what the checks throw into a typed failure. Anything else is a defect. */
export const thrown = <E>(error: unknown): Effect.Effect<never, E> =>
  isUsageError(error) ? Effect.fail(error as E) : Effect.die(error)

export const illegalState = (message: string): never => {
  throw new IllegalState({ message })
}
