// Finds a state's row that a handler has changed in place and never set. Each read gives a copy, so that change is lost.
import * as Context from "effect/Context"
import * as Result from "effect/Result"
import * as Cell from "../../Cell.ts"
import { attempt } from "../failures.ts"
import { illegalState } from "./effects.ts"

/** Test tools turn this on. It encodes every value that is read twice more, which a real run should not pay for. */
export const ChecksCopies: Context.Reference<boolean> = Context.Reference("@weir/core/ChecksCopies", {
  defaultValue: () => false,
})

/** A value that a handler has read. */
export interface Copy {
  /** The start of an error message. */
  readonly place: () => string
  /** Throws `IllegalArgument` if the value is not one of the state's. */
  readonly encode: () => Cell.Row | null
  /** Whether the handler has written the state since the read. */
  readonly isWritten: () => boolean
}

/** Gives the check to make when the handler has ended. That throws `IllegalState`. */
export const watchCopy = ({ place, encode, isWritten }: Copy): (() => void) => {
  const cells = (): Cell.Row | undefined => Result.getOrUndefined(attempt(() => encode() ?? []))
  const before = cells()
  return () => {
    if (isWritten()) return
    const after = cells()
    if (before === undefined || after === undefined) {
      if (before === after) return
    } else if (before.length === after.length && Cell.sameRows(before, after)) return
    illegalState(
      `${place()}: its value was changed in place and never set, so the change would be lost. ` +
        "Store it with `yield* state.set(value)`, or change a copy",
    )
  }
}
