import * as Cell from "../../Cell.ts"
import type * as Key from "../../Key.ts"
import type { TableSchema } from "../../TableSchema.ts"
import * as KeyMap from "../../unstable/KeyMap.ts"
import type { Slot, StateSlots } from "./data.ts"
import { isSameState } from "./sameState.ts"

/** One state, as a host has loaded it for every key of a batch. */
export interface LoadedState {
  /** The value columns. Codecs are kept by the identity of this object, so pass the same one each time. */
  readonly schema: TableSchema
  readonly get: (key: Key.Key) => Cell.Row | null
}

/** The last value that a batch gave to one key, or `null` where its row is to be deleted. */
export type StateChange = Readonly<Slot>

interface LoadedSlot extends Slot {
  readonly loaded: Cell.Row | null
}

/** Slots over a state that is only read, so that the host gets the changes as a list. */
export class LoadedSlots implements StateSlots {
  readonly schema: TableSchema
  readonly #loaded: LoadedState
  readonly #byKey = KeyMap.make<LoadedSlot>()
  readonly #slots: Array<LoadedSlot> = []

  constructor(loaded: LoadedState) {
    this.schema = loaded.schema
    this.#loaded = loaded
  }

  slot(key: Key.Key): Slot {
    let slot = this.#byKey.get(key)
    if (slot === undefined) {
      const stored = this.#loaded.get(key)
      const loaded = stored === null || Cell.isAllNull(stored) ? null : stored
      slot = { key, row: loaded, loaded }
      this.#byKey.set(slot)
      this.#slots.push(slot)
    }
    return slot
  }

  changes(): Array<StateChange> {
    return this.#slots.filter(({ row, loaded }) => !isSameState(row, loaded))
  }
}
