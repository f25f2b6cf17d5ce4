import type { LoadedState, StateChange } from "./data.ts"
import * as Cell from "../../Cell.ts"
import type * as Key from "../../Key.ts"
import * as KeyMap from "../../unstable/KeyMap.ts"
import type { TableSchema } from "../../TableSchema.ts"

/** One key's value of one state. All accessors of that pair share it for the whole batch. */
export interface Slot extends StateChange {
  readonly loaded: Cell.Row | null
  row: Cell.Row | null
}

/** The values of one state during one batch. What was loaded is never changed. */
export class StateSlots {
  readonly schema: TableSchema
  readonly #loaded: LoadedState
  readonly #byKey = KeyMap.make<Slot>()
  readonly #slots: Array<Slot> = []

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
    const changes: Array<StateChange> = []
    for (const slot of this.#slots) {
      const { row, loaded } = slot
      if (row !== loaded && (row === null || loaded === null || !Cell.sameRows(row, loaded))) changes.push(slot)
    }
    return changes
  }
}
