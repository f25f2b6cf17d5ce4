import * as Duration from "effect/Duration"
import type { FailurePolicy } from "../../FailurePolicy.ts"
import type * as StateDescriptors from "../../StateDescriptors.ts"
import * as UnixTime from "../../UnixTime.ts"
import type { StateView } from "./StateView.ts"
import type { Request, StateChange } from "./data.ts"
import type { Bindings } from "./Bindings.ts"
import { StateSlots } from "./StateSlots.ts"

const DEFAULT_TIMEOUT = "1 minute"

/** What all handler calls of one batch share. */
export class BatchScope {
  readonly bindings: Bindings
  readonly request: Request
  readonly states: Map<string, StateSlots>
  readonly views = new Map<StateDescriptors.Any, StateView>()
  readonly inputWatermark: UnixTime.UnixTime
  readonly continueAfterFailure: boolean
  readonly retry: FailurePolicy["retry"]
  readonly timeoutMillis: number

  constructor(bindings: Bindings, request: Request, { deadLetter, retry, timeout = DEFAULT_TIMEOUT }: FailurePolicy) {
    this.continueAfterFailure = request.continueAfterFailure ?? Boolean(deadLetter)
    this.retry = retry
    this.timeoutMillis = Math.min(
      Duration.toMillis(Duration.fromInputUnsafe(timeout)),
      request.timeoutMillis ?? Infinity,
    )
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
