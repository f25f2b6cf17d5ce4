import type * as Cell from "../../Cell.ts"
import { IllegalArgument, IllegalState } from "../../Errors.ts"
import type { CallLog, LiveValue } from "./CallLog.ts"
import type { Slot } from "./data.ts"
import { isSameState } from "./sameState.ts"
import { ABSENT, StateView } from "./StateView.ts"

/**
 * Internal state. An object lives for one handler call, not for the batch as in Flow's SDKs: that lets a failed call be
 * undone, and keeps results independent of where batches end.
 */
export class TrackedView extends StateView {
  override readOnly(): StateView {
    return new TrackedView({ ...this.parts, writable: false })
  }

  override read(call: CallLog, slot: Slot): unknown {
    const live = this.#live(call, slot)
    if (live === undefined) return ABSENT
    // A default counts as present once it has been changed.
    if (slot.row === null) live.store()
    return slot.row === null ? ABSENT : live.value
  }

  override readOrDefault(call: CallLog, slot: Slot, makeDefault: (() => unknown) | undefined): unknown {
    const live = this.#live(call, slot)
    if (live !== undefined) return live.value
    const value = (makeDefault ?? this.defaultMaker(slot))()
    if (this.parts.writable && typeof value === "object" && value !== null) {
      this.#track(call, slot, value, this.#encodeDefault(slot, value))
    }
    return value
  }

  /** A change in place is stored here. */
  override watch(): void {}

  override write(call: CallLog, slot: Slot, value: unknown): void {
    super.write(call, slot, value)
    if (value === ABSENT) call.liveValues.delete(slot)
    else this.#track(call, slot, value, slot.row)
  }

  /** `baseline` is what the value encodes to now. It differs from the slot's row for a default that is not stored. */
  #track(call: CallLog, slot: Slot, value: unknown, baseline: Cell.Row | null): LiveValue {
    const live: LiveValue = {
      value,
      codec: this.parts.codec,
      tracked: this.parts.writable,
      store: () => {
        if (!live.tracked) return
        const row = this.encode(slot, value)
        if (isSameState(row, baseline)) return
        call.write(slot, (baseline = row))
      },
    }
    call.liveValues.set(slot, live)
    return live
  }

  #encodeDefault(slot: Slot, value: unknown): Cell.Row | null {
    try {
      return this.parts.codec!.encode(value, null)
    } catch (error) {
      if (!(error instanceof IllegalArgument)) throw error
      throw new IllegalState(
        this.placed(
          slot,
          `its default is stored when a handler changes it, so it must be a valid value, but ${error.message}`,
        ),
      )
    }
  }

  #live(call: CallLog, slot: Slot): LiveValue | undefined {
    call.assertRunning()
    const live = call.liveValues.get(slot)
    if (live !== undefined && live.codec === this.parts.codec) {
      live.tracked ||= this.parts.writable
      return live
    }
    live?.store()
    call.liveValues.delete(slot)
    const value = super.read(call, slot)
    return value === ABSENT ? undefined : this.#track(call, slot, value, slot.row)
  }
}
