import * as Data from "effect/Data"

/** An argument is wrong: a name that is not declared, or a value that does not fit its column. */
export class IllegalArgument extends Data.TaggedError("IllegalArgument")<{ readonly message: string }> {}

/** The operation is never possible on this object, such as a write to a read-only state. */
export class UnsupportedOperation extends Data.TaggedError("UnsupportedOperation")<{ readonly message: string }> {}

/** The operation is not possible with what is known or stored now. */
export class IllegalState extends Data.TaggedError("IllegalState")<{ readonly message: string }> {}

/** A handler's call has waited for longer than its `FailurePolicy` allows, and was interrupted. */
export class HandlerTimeout extends Data.TaggedError("HandlerTimeout")<{ readonly message: string }> {}
