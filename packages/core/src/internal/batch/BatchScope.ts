import type * as StateDescriptors from "../../StateDescriptors.ts"
import type { Bindings } from "./Bindings.ts"
import type { StateSlots } from "./data.ts"
import type { StateView } from "./StateView.ts"

/** What the calls of one computation share: its bindings, and the state that the host loads for them. */
export class BatchScope {
  readonly bindings: Bindings
  readonly states: ReadonlyMap<string, StateSlots>
  readonly views = new Map<StateDescriptors.Any, StateView>()
  readonly timeoutMillis: number

  constructor(bindings: Bindings, states: ReadonlyMap<string, StateSlots>, timeoutMillis = Infinity) {
    this.bindings = bindings
    this.states = states
    this.timeoutMillis = Math.min(bindings.timeoutMillis, timeoutMillis)
  }
}
