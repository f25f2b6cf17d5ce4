import type * as Cell from "../../Cell.ts"
import { IllegalArgument, IllegalState, UnsupportedOperation } from "../../Errors.ts"
import * as Key from "../../Key.ts"
import type { StateCodec } from "../../unstable/StateCodec.ts"
import type { CallLog } from "./CallLog.ts"
import { watchCopy } from "./copies.ts"
import type { Slot, StateSlots } from "./data.ts"

/** Stands for no value, since a state's value can be anything. */
export const ABSENT: unique symbol = Symbol("absent")

export interface ViewParts {
  /** The start of an error message. */
  readonly place: string
  readonly slots: StateSlots
  /** Unset for an untyped joiner whose table's schema is not known. */
  readonly codec: StateCodec<unknown> | undefined
  readonly writable: boolean
}

/** One descriptor's view of a state. Every read decodes anew, so a change in place changes no state. */
export class StateView {
  readonly parts: ViewParts

  constructor(parts: ViewParts) {
    this.parts = parts
  }

  readOnly(): StateView {
    return new StateView({ ...this.parts, writable: false })
  }

  read(call: CallLog, slot: Slot): unknown {
    call.assertRunning()
    const { codec } = this.parts
    try {
      return codec?.isPresent(slot.row) ? codec.decode(slot.row) : ABSENT
    } catch (error) {
      throw error instanceof IllegalArgument ? new IllegalState(this.placed(slot, error.message)) : error
    }
  }

  readOrDefault(call: CallLog, slot: Slot, makeDefault: (() => unknown) | undefined): unknown {
    const value = this.read(call, slot)
    return value === ABSENT ? (makeDefault ?? this.defaultMaker(slot))() : value
  }

  /** For a value that goes to the handler. */
  watch(call: CallLog, slot: Slot, value: unknown): void {
    if (!this.parts.writable) return
    const since = call.lastWrite
    const copy = {
      place: () => `${this.parts.place}, key ${Key.format(slot.key)}`,
      encode: () => this.parts.codec!.encode(value, null),
      isWritten: () => call.hasWritten(since, slot),
    }
    call.copyChecks?.push(watchCopy(copy))
  }

  assertWritable(slot: Slot): void {
    if (!this.parts.writable) throw new UnsupportedOperation(this.placed(slot, "it is read-only here"))
  }

  write(call: CallLog, slot: Slot, value: unknown): void {
    this.assertWritable(slot)
    call.write(slot, value === ABSENT ? null : this.encode(slot, value))
  }

  encode(slot: Slot, value: unknown): Cell.Row | null {
    try {
      return this.parts.codec!.encode(value, slot.row)
    } catch (error) {
      throw error instanceof IllegalArgument ? new IllegalArgument(this.placed(slot, error.message)) : error
    }
  }

  protected defaultMaker(slot: Slot): () => unknown {
    const { codec } = this.parts
    if (codec?.makeDefault !== undefined) return codec.makeDefault
    throw codec === undefined
      ? new IllegalState(
          this.placed(slot, "there is no row, and the table's schema is not known. Use get, or name the columns"),
        )
      : new UnsupportedOperation(
          this.placed(slot, "it is absent and has no default. Use get or getOrElse, or give it one"),
        )
  }

  protected placed(slot: Slot, message: string): { readonly message: string } {
    return { message: `${this.parts.place}, key ${Key.format(slot.key)}: ${message}` }
  }
}
