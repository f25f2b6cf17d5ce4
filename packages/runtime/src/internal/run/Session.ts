import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { claimMarks } from "../sharding/marks.ts"
import { Recorder } from "../status/Recorder.ts"
import { assemble, type Blueprint } from "./assemble.ts"
import { Committer } from "../commit/Committer.ts"
import { EpochLoop, type LoopControl, type LoopError } from "./EpochLoop.ts"
import { CheckpointStore } from "../commit/CheckpointStore.ts"
import { commitBudget, fitBatches, Throttle } from "../commit/commitBudget.ts"
import type { Progress } from "./Tally.ts"
import { type StoredTimer, storedTimers, type WaitingTimers, waitingTimers } from "./timerReports.ts"

/** How a run ended. Its counts leave out earlier runs on the same store. */
export interface Report extends Progress {
  /** `complete`: the input has ended for good. `open`: it has ended for now, with `leaveOpen`. `stopped`: by `stop`. */
  readonly status: "complete" | "open" | "stopped"
  /** The timers that stay in the store. */
  readonly waitingTimers: ReadonlyArray<WaitingTimers>
}

/** Where a run stands once it has caught up. */
export interface CatchUpResult extends Progress {
  readonly inputEnded: boolean
  /** When the wall clock next gives it work, in milliseconds, or `Infinity`. With the input ended, that means never. */
  readonly wakeAt: number
}

export interface RunControl extends LoopControl {
  /** Ends when the run is asked to stop. */
  readonly stopRequested: Effect.Effect<void>
}

interface Loaded<E> {
  readonly scope: Scope.Closeable
  readonly checkpoints: CheckpointStore
  readonly loop: EpochLoop<E>
  readonly recorder: Recorder
}

const warnOfLeftovers = ({ store, unclaimed }: CheckpointStore): Effect.Effect<void> =>
  unclaimed.length === 0
    ? Effect.void
    : Effect.logWarning(
        `${store.name} has records of parts that this run does not have: ${unclaimed.join(", ")}. They are kept. ` +
          "A part that was renamed starts afresh under its new name.",
      )

const MAX_CONFLICTS_IN_A_ROW = 3

/** One run under one lease. After any failure it drops all that is in memory, and goes on from the last commit. */
export class Session<E> {
  readonly #store: Store.Service
  readonly #lease: Store.Lease
  readonly #blueprint: Blueprint<E>
  readonly #control: RunControl
  readonly #scope: Scope.Scope
  readonly #throttle = new Throttle()
  #loaded: Loaded<E> | undefined
  #runsByItself = false

  constructor(
    store: Store.Service,
    lease: Store.Lease,
    blueprint: Blueprint<E>,
    control: RunControl,
    scope: Scope.Scope,
  ) {
    this.#store = store
    this.#lease = lease
    this.#blueprint = blueprint
    this.#control = control
    this.#scope = scope
  }

  unload(): Effect.Effect<void> {
    return Effect.suspend(() => {
      const scope = this.#loaded?.scope
      this.#loaded = undefined
      return scope === undefined ? Effect.void : Scope.close(scope, Exit.void)
    })
  }

  /** After an outside edit, or a commit that was too large, the work since the last commit is done again. */
  catchUp(): Effect.Effect<CatchUpResult, LoopError<E>> {
    return Effect.gen({ self: this }, function* () {
      const { tally } = this.#control
      for (let conflicts = 0; ;) {
        const commitsBefore = tally.progress.commits
        const attempt = Effect.flatMap(this.#load(), ({ loop }) => this.#settle(loop))
        const result = yield* Effect.result(Effect.onError(attempt, () => this.unload()))
        if (result._tag === "Success") {
          if (!this.#loaded?.loop.isOutdated) return result.success
          this.#throttle.growIfDue(tally.progress.commits)
          yield* this.unload()
          continue
        }
        const error = result.failure
        const wasWhole = this.#throttle.share === 1
        if (
          error._tag === "StoreError" &&
          error.reason === "TooLarge" &&
          this.#throttle.shrink(tally.progress.commits)
        ) {
          if (wasWhole) yield* Effect.logWarning(`${error.message} Going on with smaller batches.`)
          continue
        }
        conflicts = tally.progress.commits > commitsBefore ? 1 : conflicts + 1
        if (error._tag !== "StoreError" || error.reason !== "Conflict" || conflicts > MAX_CONFLICTS_IN_A_ROW) {
          return yield* Effect.fail(error)
        }
        yield* Effect.logWarning(`${error.message} Going back to the last commit, to take the edit in.`)
      }
    })
  }

  runToEnd(): Effect.Effect<Report, LoopError<E>> {
    return Effect.gen({ self: this }, function* () {
      const { plan, leaveOpen } = this.#blueprint
      const { isStopping, stopRequested } = this.#control
      const backoff = plan.pollMillis
      let announced = false
      this.#runsByItself = true
      if (this.#loaded !== undefined) this.#loaded.recorder.leavesNotes = true
      while (true) {
        const { inputEnded, wakeAt, ...progress } = yield* this.catchUp()
        const { checkpoints, loop, recorder } = yield* this.#load()
        const nowMillis = yield* Clock.currentTimeMillis
        if (isStopping() || (inputEnded && wakeAt === Infinity)) {
          const closed = loop.topology.sources.every((stage) => stage.cursors.every((cursor) => cursor.closed))
          const status = isStopping() ? "stopped" : leaveOpen && !closed ? "open" : "complete"
          yield* recorder.noteEnd(status, nowMillis)
          return { ...progress, status, waitingTimers: yield* waitingTimers(checkpoints, loop.topology) } as const
        }
        const untilWake = wakeAt - nowMillis
        if (inputEnded && !announced && untilWake > 0) {
          announced = true
          const next = new Date(wakeAt).toISOString()
          yield* Effect.logInfo(`The input has ended. Waiting for wall-clock timers; the next is due at ${next}.`)
        }
        const pause = untilWake <= 0 ? backoff : inputEnded ? untilWake : Math.min(backoff, untilWake)
        yield* Effect.onError(recorder.notePause(nowMillis, pause), () => this.unload())
        yield* Effect.raceFirst(Effect.sleep(Math.max(1, pause)), stopRequested)
      }
    })
  }

  timers(limit: number): Effect.Effect<ReadonlyArray<StoredTimer>, LoopError<E> | StoreError> {
    return Effect.flatMap(this.#load(), ({ checkpoints, loop }) => storedTimers(checkpoints, loop.topology, limit))
  }

  #settle(loop: EpochLoop<E>): Effect.Effect<CatchUpResult, LoopError<E>> {
    return Effect.gen({ self: this }, function* () {
      const { timers, visitors } = loop.topology
      const { leaveOpen } = this.#blueprint
      const wallTimers = timers.filter((timer) => timer.timeType !== "event_time")
      while (true) {
        yield* loop.catchUp()
        const { inputEnded } = loop
        const nextTimer = Math.min(...wallTimers.map(({ queue }) => queue.nextTrigger * 1000))
        const nowMillis = yield* Clock.currentTimeMillis
        const complete = inputEnded && !leaveOpen && nextTimer === Infinity && !this.#control.isStopping()
        // One at a time and in the order of the flow, since a pass may change the state downstream.
        if (complete && visitors.some((visitor) => visitor.beginFinalPass(nowMillis))) continue
        const nextPass = Math.min(...loop.periodicVisitors.map((visitor) => visitor.nextPass))
        const wakeAt = inputEnded && leaveOpen ? Infinity : Math.min(nextTimer, nextPass)
        return { ...this.#control.tally.progress, inputEnded, wakeAt }
      }
    })
  }

  #load(): Effect.Effect<Loaded<E>, LoopError<E>> {
    return Effect.gen({ self: this }, function* () {
      if (this.#loaded !== undefined) return this.#loaded
      const scope = yield* Scope.fork(this.#scope)
      const checkpoints = yield* CheckpointStore.open(this.#store, this.#lease)
      const { assignment } = this.#blueprint
      yield* claimMarks(checkpoints, assignment?.membership.count)
      const blueprint = {
        ...this.#blueprint,
        plan: fitBatches(this.#blueprint.plan, this.#store, this.#throttle.share),
        budget: commitBudget(this.#store, this.#throttle.share, assignment),
      }
      const topology = yield* assemble(checkpoints, blueprint).pipe(
        Scope.provide(scope),
        Effect.onError(() => Scope.close(scope, Exit.void)),
      )
      const recorder = yield* Scope.provide(Recorder.open(checkpoints, topology, blueprint), scope)
      recorder.leavesNotes = this.#runsByItself
      yield* warnOfLeftovers(checkpoints)
      const committer = new Committer(checkpoints, topology, recorder, this.#control, scope)
      const loop = new EpochLoop(committer, blueprint, topology, this.#control, yield* Clock.currentTimeMillis)
      loop.lastsUntil = this.#throttle.growsAt
      return (this.#loaded = { scope, checkpoints, loop, recorder })
    })
  }
}
