import type * as Effect from "effect/Effect"
import type * as StateDescriptors from "../../StateDescriptors.ts"
import type { Bindings } from "./Bindings.ts"
import type { CallLog } from "./CallLog.ts"
import type { SortedSlots, StateSlots } from "./data.ts"
import type { SortedView } from "./SortedState.ts"
import type { StateView } from "./StateView.ts"

export interface ScopeOptions {
  /** By name. A sorted state that is not here is packed into its key's row among the other states. */
  readonly sorted?: ReadonlyMap<string, SortedSlots> | undefined
  /** Lowers the timeout of each call. */
  readonly timeoutMillis?: number | undefined
  /** Whether the host has a table for dead letters, as Weir's engine does. */
  readonly keepsDeadLetters?: boolean | undefined
  /** Whether a failed call goes back to the host at once, whatever retries its policy has. */
  readonly triesOnce?: boolean | undefined
  /** Runs after each handler that has succeeded. If it throws, the call fails. */
  readonly verify?: ((call: CallLog) => void) | undefined
  /** For test tools: runs in place of each call's own `start`. */
  readonly start?: ((call: never) => Effect.Effect<unknown, unknown, unknown>) | undefined
}

/** What the calls of one computation share: its bindings, and the state that the host loads for them. */
export class BatchScope {
  readonly bindings: Bindings
  readonly states: ReadonlyMap<string, StateSlots>
  readonly sorted: ScopeOptions["sorted"]
  readonly sortedViews = new Map<StateDescriptors.Any, SortedView>()
  readonly views = new Map<StateDescriptors.Any, StateView>()
  readonly timeoutMillis: number
  readonly keepsDeadLetters: boolean
  readonly triesOnce: boolean
  readonly verify: ScopeOptions["verify"]
  readonly start: ScopeOptions["start"]

  constructor(
    bindings: Bindings,
    states: ReadonlyMap<string, StateSlots>,
    { timeoutMillis = Infinity, keepsDeadLetters = false, triesOnce = false, sorted, verify, start }: ScopeOptions,
  ) {
    this.verify = verify
    this.start = start
    this.keepsDeadLetters = keepsDeadLetters
    this.triesOnce = triesOnce
    this.bindings = bindings
    this.states = states
    this.sorted = sorted
    this.timeoutMillis = Math.min(bindings.timeoutMillis, timeoutMillis)
  }
}
