// One run, from the last commit to the end of the input.
import { UnixTime } from "@weir/core"
import type { Model } from "@weir/spec"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { assemble, type Blueprint } from "./assemble.ts"
import { Committer } from "./Committer.ts"
import { EpochLoop, type LoopControl, type LoopError } from "./EpochLoop.ts"
import { Ledger, retrying } from "./Ledger.ts"
import type { Progress } from "./Tally.ts"

export interface WaitingTimers {
  readonly computationId: string
  readonly streamId: string
  readonly timeType: Model.TimerSpec["time_type"]
  readonly count: number
  readonly nextTrigger: UnixTime.UnixTime
}

export interface Report extends Progress {
  /** `complete`: the input has ended for good. `open`: it has ended for now, with `leaveOpen`. `stopped`: by `stop`. */
  readonly status: "complete" | "open" | "stopped"
  /** The timers that stay in the store. */
  readonly waitingTimers: ReadonlyArray<WaitingTimers>
}

export interface RunControl extends LoopControl {
  /** Ends when the run is asked to stop. */
  readonly stopRequested: Effect.Effect<void>
}

const waitingTimers = Effect.fnUntraced(function* (
  { store, lease }: Ledger,
  loop: EpochLoop<unknown>,
): Effect.fn.Return<Array<WaitingTimers>, StoreError> {
  const waiting: Array<WaitingTimers> = []
  for (const { parts } of loop.topology.transforms) {
    for (const { id, name, timeType } of parts.timers.values()) {
      const [next] = yield* retrying(store.readTimers(lease, name, { from: 0, limit: 1 }))
      if (next === undefined) continue
      const count = yield* retrying(store.countTimers(lease, name))
      const nextTrigger = UnixTime.make(next.trigger)
      waiting.push({ computationId: parts.worker.step.id, streamId: id, timeType, count, nextTrigger })
    }
  }
  return waiting
})

const warnOfLeftovers = ({ store, unclaimed }: Ledger): Effect.Effect<void> =>
  unclaimed.length === 0
    ? Effect.void
    : Effect.logWarning(
        `${store.name} has records of parts that this run does not have: ${unclaimed.join(", ")}. They are kept. ` +
          "A part that was renamed starts afresh under its new name.",
      )

const attempt = Effect.fnUntraced(function* <E>(
  store: Store.Service,
  lease: Store.Lease,
  blueprint: Blueprint<E>,
  control: RunControl,
): Effect.fn.Return<Report, LoopError<E>, Scope.Scope> {
  const ledger = yield* Ledger.open(store, lease)
  const topology = yield* assemble(ledger, blueprint)
  yield* warnOfLeftovers(ledger)
  const committer = new Committer(ledger, topology, control, yield* Effect.scope)
  const loop = new EpochLoop(committer, blueprint, topology, control, yield* Clock.currentTimeMillis)
  const backoff = Math.min(...blueprint.plan.steps.map((step) => Duration.toMillis(step.dynamic.empty_batch_backoff)))
  const wallTimers = topology.timers.filter((timer) => timer.timeType !== "event_time")
  let announced = false
  while (true) {
    yield* loop.catchUp()
    const ended = topology.sources.every((stage) => stage.cursors.every((cursor) => cursor.status === "end"))
    const nextTrigger = blueprint.leaveOpen ? Infinity : Math.min(...wallTimers.map(({ queue }) => queue.nextTrigger))
    if (control.isStopping() || (ended && nextTrigger === Infinity)) {
      const status = control.isStopping() ? "stopped" : blueprint.leaveOpen ? "open" : "complete"
      return { ...control.tally.progress, status, waitingTimers: yield* waitingTimers(ledger, loop) }
    }
    if (ended && !announced) {
      announced = true
      const next = UnixTime.format(nextTrigger as UnixTime.UnixTime)
      yield* Effect.logInfo(`The input has ended. Waiting for wall-clock timers; the next is due at ${next}.`)
    }
    const untilTimer = ended ? nextTrigger * 1000 - (yield* Clock.currentTimeMillis) : 0
    yield* Effect.raceFirst(Effect.sleep(untilTimer > 0 ? untilTimer : Math.max(1, backoff)), control.stopRequested)
  }
})

const MOST_CONFLICTS_IN_A_ROW = 3

/** After an outside edit, all that is in memory is dropped and the work since the last commit is done again. */
export const runToEnd = Effect.fnUntraced(function* <E>(
  store: Store.Service,
  lease: Store.Lease,
  blueprint: Blueprint<E>,
  control: RunControl,
): Effect.fn.Return<Report, LoopError<E>> {
  for (let conflicts = 0; ;) {
    const commitsBefore = control.tally.progress.commits
    const result = yield* Effect.result(Effect.scoped(attempt(store, lease, blueprint, control)))
    if (result._tag === "Success") return result.success
    const error = result.failure
    conflicts = control.tally.progress.commits > commitsBefore ? 1 : conflicts + 1
    if (error._tag !== "StoreError" || error.reason !== "Conflict" || conflicts > MOST_CONFLICTS_IN_A_ROW) {
      return yield* Effect.fail(error)
    }
    yield* Effect.logWarning(`${error.message} Going back to the last commit, to take the edit in.`)
  }
})
