import { IllegalArgument } from "@weir/core"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"

/** A call cannot be answered. It goes to the worker as a gRPC error, which is the only way that keeps its text. */
export class CallError extends Data.TaggedError("CallError")<{
  /** `request` if the worker's call does not fit the code, `handler` if the user's code has failed. */
  readonly blame: "request" | "handler"
  readonly message: string
  readonly attributes?: Readonly<Record<string, string>> | undefined
}> {}

/** For code that throws `IllegalArgument`. */
export const refusing = <A>(
  blame: CallError["blame"],
  computationId: string,
  work: () => A,
): Effect.Effect<A, CallError> =>
  Effect.suspend(() => {
    try {
      return Effect.succeed(work())
    } catch (error) {
      if (!(error instanceof IllegalArgument)) return Effect.die(error)
      const place = `Computation "${computationId}"`
      const message = error.message.startsWith(place) ? error.message : `${place}: ${error.message}`
      return Effect.fail(new CallError({ blame, message, attributes: { computation_id: computationId } }))
    }
  })
