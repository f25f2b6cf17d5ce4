import type * as StateDescriptors from "../../StateDescriptors.ts"
import * as UnixTime from "../../UnixTime.ts"
import type { StateView } from "./StateView.ts"
import type { Request, StateChange } from "./data.ts"
import type { Bindings } from "./Bindings.ts"
import { StateSlots } from "./StateSlots.ts"

/** What all handler calls of one batch share. */
export class BatchScope {
  readonly bindings: Bindings
  readonly request: Request
  readonly states: Map<string, StateSlots>
  readonly views = new Map<StateDescriptors.Any, StateView>()
  readonly inputWatermark: UnixTime.UnixTime

  constructor(bindings: Bindings, request: Request) {
    this.bindings = bindings
    this.request = request
    const watermarks = [...request.eventWatermarks.values()]
    this.inputWatermark = watermarks.length === 0 ? UnixTime.zero : (Math.min(...watermarks) as UnixTime.UnixTime)
    this.states = new Map([...request.states].map(([name, loaded]) => [name, new StateSlots(loaded)]))
  }

  changes(): ReadonlyMap<string, ReadonlyArray<StateChange>> {
    return new Map([...this.states].map(([name, slots]) => [name, slots.changes()]))
  }
}
