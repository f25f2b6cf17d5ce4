import type { Request, StateChange } from "./data.ts"
import type { Bindings } from "./Bindings.ts"
import { StateSlots } from "./StateSlots.ts"

/** What all lanes of one batch share. */
export class BatchScope {
  readonly bindings: Bindings
  readonly request: Request
  readonly states: ReadonlyMap<string, StateSlots>

  constructor(bindings: Bindings, request: Request) {
    this.bindings = bindings
    this.request = request
    this.states = new Map([...request.states].map(([name, loaded]) => [name, new StateSlots(name, loaded)]))
  }

  changes(): ReadonlyMap<string, ReadonlyArray<StateChange>> {
    return new Map([...this.states].map(([name, slots]) => [name, slots.changes()]))
  }
}
