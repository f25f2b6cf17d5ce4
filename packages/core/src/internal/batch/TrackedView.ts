import * as Cell from "../../Cell.ts"
import { IllegalArgument, IllegalState } from "../../Errors.ts"
import type { Invocation } from "./Invocation.ts"
import type { Slot } from "./StateSlots.ts"
import { ABSENT, StateView } from "./StateView.ts"

/** The one object that a handler call gets for a key's internal state. */
export interface LiveValue {
  readonly value: unknown
  readonly view: StateView
  /** Whether it has been handed out for writing, and so must be encoded again. */
  tracked: boolean
  /** What it encoded to when that was last known. It differs from the slot's row for a default that is not stored. */
  baseline: Cell.Row | null
}

/** Stores the object if it has changed. */
export const storeChanges = (invocation: Invocation, slot: Slot, live: LiveValue): void => {
  if (!live.tracked) return
  const row = live.view.encode(slot, live.value)
  if (row === null || live.baseline === null ? row === live.baseline : Cell.sameRows(row, live.baseline)) return
  invocation.write(slot, (live.baseline = row))
}

/**
 * Internal state. An object lives for one handler call, not for the batch as in Flow's SDKs: that lets a failed call be
 * undone, and keeps results independent of where batches end.
 */
export class TrackedView extends StateView {
  override readOnly(): StateView {
    return new TrackedView({ ...this.parts, writable: false })
  }

  override read(invocation: Invocation, slot: Slot): unknown {
    const live = this.#live(invocation, slot)
    if (live === undefined) return ABSENT
    // A default counts as present once it has been changed.
    if (slot.row === null) storeChanges(invocation, slot, live)
    return slot.row === null ? ABSENT : live.value
  }

  override readOrDefault(invocation: Invocation, slot: Slot, makeDefault: (() => unknown) | undefined): unknown {
    const live = this.#live(invocation, slot)
    if (live !== undefined) return live.value
    const value = (makeDefault ?? this.defaultMaker(slot))()
    if (this.parts.writable && typeof value === "object" && value !== null) {
      invocation.liveValues.set(slot, { value, view: this, tracked: true, baseline: this.#encodeDefault(slot, value) })
    }
    return value
  }

  override write(invocation: Invocation, slot: Slot, value: unknown): void {
    super.write(invocation, slot, value)
    if (value === ABSENT) invocation.liveValues.delete(slot)
    else invocation.liveValues.set(slot, { value, view: this, tracked: true, baseline: slot.row })
  }

  #encodeDefault(slot: Slot, value: unknown): Cell.Row | null {
    try {
      return this.parts.codec!.encode(value, null)
    } catch (error) {
      if (!(error instanceof IllegalArgument)) throw error
      throw new IllegalState(
        this.placed(slot, `its default is tracked, so it must be a valid value, but ${error.message}`),
      )
    }
  }

  #live(invocation: Invocation, slot: Slot): LiveValue | undefined {
    invocation.assertRunning()
    let live = invocation.liveValues.get(slot)
    if (live?.view.parts.codec !== this.parts.codec) {
      // Another descriptor of the same name reads the bytes its own way.
      if (live !== undefined) storeChanges(invocation, slot, live)
      invocation.liveValues.delete(slot)
      const value = super.read(invocation, slot)
      if (value === ABSENT) return undefined
      invocation.liveValues.set(slot, (live = { value, view: this, tracked: false, baseline: slot.row }))
    }
    live!.tracked ||= this.parts.writable
    return live
  }
}
