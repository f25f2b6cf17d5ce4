import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { OutputError } from "../../Errors.ts"
import type { CommitBudget } from "../commit/commitBudget.ts"
import type { Committer } from "../commit/Committer.ts"
import { inEpochSpan } from "../commit/spans.ts"
import type { Replayer } from "../deadLetters/Replayer.ts"
import { failThrown } from "../steps/HandlerRunner.ts"
import type { KeyVisitor } from "../steps/KeyVisitor.ts"
import { Budget, type StepError, type Turn } from "../steps/Stage.ts"
import type { Topology } from "./assemble.ts"

export type LoopError = StepError | OutputError

export interface LoopSettings {
  readonly commitMillis: number
  readonly budget: CommitBudget
  readonly leaveOpen: boolean
  readonly isStopping: () => boolean
  /** Whether it is time to make way for a loop with larger batches. */
  readonly isDueToGrow: () => boolean
}

/** How long one stage may go on starting calls in one epoch. A commit waits for the epoch's end. */
const TURN_MILLIS = 1000

/** After an epoch this long, the event loop gets a turn. */
const LONG_EPOCH_MILLIS = 20

/**
 * How long a run that is stopping goes on with the messages that wait between its steps, so as not to store them. It
 * counts from the start of the epoch in which the request came, so no further slow call is begun.
 */
const DRAIN_MILLIS = 1000

/**
 * Runs epochs and commits them. An epoch takes one batch from the sources through each stage. A commit holds whole
 * epochs, as many as fit in its time and size, so that small batches do not each pay for a write to disk.
 */
export class EpochLoop {
  readonly topology: Topology
  readonly visitors: ReadonlyArray<KeyVisitor>
  readonly #committer: Committer
  readonly #settings: LoopSettings
  readonly #clock: Clock.Clock
  readonly #isEager: boolean
  #lastCommit: number
  #drainUntil = Infinity

  constructor(committer: Committer, topology: Topology, settings: LoopSettings, clock: Clock.Clock) {
    this.topology = topology
    this.visitors = topology.transforms.flatMap(({ parts }) => parts.visitors)
    this.#committer = committer
    this.#settings = settings
    this.#clock = clock
    this.#isEager = topology.merger.wakers.length > 0
    this.#lastCommit = clock.currentTimeMillisUnsafe()
  }

  /** Whether the session must build a new loop, for other partitions or larger batches. This one then reads no more. */
  get isOutdated(): boolean {
    const { merger } = this.topology
    return merger.partitionsChanged || (this.#settings.isDueToGrow() && !merger.hasEnded)
  }

  /** Whether a sink is so far behind that no input is read. */
  get isBackedUp(): boolean {
    return this.topology.backlogs.some(({ isFull }) => isFull)
  }

  /** After the end of the input only endless visitors begin passes by the clock, or a run might never end. */
  get periodicVisitors(): ReadonlyArray<KeyVisitor> {
    if (!this.topology.merger.hasEnded) return this.visitors
    return this.visitors.filter(({ settings }) => !settings.finite && !this.#settings.leaveOpen)
  }

  /** Whether work may come by this time without a source waking the run. No timer is due before its trigger. */
  needsPollBy(millis: number): boolean {
    const { merger, transforms, sorters, backlogs } = this.topology
    return (
      !merger.announcesRows ||
      backlogs.some(({ isSettled }) => !isSettled) ||
      sorters.some(({ waitingRows }) => waitingRows > 0) ||
      transforms.some(({ parts }) => parts.timers.queues.some(({ nextTrigger }) => nextTrigger <= millis))
    )
  }

  /** Runs until nothing can be done without new input or a later clock, or until asked to stop, and commits. */
  catchUp(): Effect.Effect<void, LoopError> {
    return Effect.gen({ self: this }, function* () {
      const { merger, waiting } = this.topology
      this.#drainUntil = Infinity
      for (let isBusy = true; isBusy;) {
        const nowMillis = yield* Clock.currentTimeMillis
        const isStopping = this.#settings.isStopping()
        if (!isStopping || this.#drainUntil === Infinity) this.#drainUntil = nowMillis + DRAIN_MILLIS
        if (isStopping && (waiting.isEmpty || this.#mustStop())) break

        for (const visitor of this.periodicVisitors) visitor.beginPassIfDue(nowMillis)
        const scanning = this.visitors.filter(({ needsPage }) => needsPage)
        const urgency = this.#urgency(nowMillis)
        // Messages that wait between steps would have to be stored, so they get some time to drain.
        const commits = urgency >= (waiting.isEmpty ? 1 : 2) || scanning.length > 0
        if (commits) {
          yield* this.#committer.begin()
          this.#lastCommit = yield* Clock.currentTimeMillis
        }
        // A scan sees only what is committed.
        yield* scanning.length > 0 ? this.#committer.finish() : this.#committer.check()
        for (const visitor of scanning) yield* visitor.readPage()

        const mayRead = !isStopping && merger.inputError === undefined && !this.isOutdated && !this.isBackedUp
        const reads = mayRead && (commits || urgency < 1)
        isBusy = (yield* inEpochSpan(this.#committer.shard, this.#epoch(reads))) || (mayRead && !reads)
        // Handlers that never wait would otherwise keep signals and the store's replies from being noticed.
        if (this.#clock.currentTimeMillisUnsafe() - nowMillis >= LONG_EPOCH_MILLIS) yield* Effect.yieldNow
      }
      yield* this.#committer.settle()
      this.#lastCommit = yield* Clock.currentTimeMillis
      if (merger.inputError !== undefined) return yield* merger.inputError
    }).pipe(Effect.tapError(() => Effect.ignore(this.#committer.finish())))
  }

  /** Gives whether there may be more to do at once. */
  readonly #epoch = Effect.fnUntraced({ self: this }, function* (reads: boolean): Effect.fn.Return<boolean, LoopError> {
    const { merger, line, waiting, replayer } = this.topology
    const nowMillis = yield* Clock.currentTimeMillis
    let worked = false
    if (reads && replayer?.isDone === false) {
      yield* this.#replay(replayer, this.#turn(nowMillis, false))
      worked = true
    } else if (reads) worked = yield* merger.feed(this.#turn(nowMillis, false), waiting.isEmpty)

    let isIdle = merger.inputError === undefined && !merger.hasBacklog
    for (const stage of line) {
      if (this.#mustStop()) break
      if (yield* stage.run(this.#turn(nowMillis, isIdle))) worked = true
      isIdle &&= stage.isIdle
    }
    if (worked) this.#committer.countEpoch()
    const readsOn = reads && merger.inputError === undefined && merger.hasBacklog
    return worked || readsOn || line.some((stage) => !stage.isIdle) || this.visitors.some(({ needsPage }) => needsPage)
  })

  readonly #mustStop = (): boolean =>
    this.#settings.isStopping() && this.#clock.currentTimeMillisUnsafe() >= this.#drainUntil

  #replay(replayer: Replayer, turn: Turn): Effect.Effect<void, StepError> {
    const { sources, transforms, fused, waiting } = this.topology
    const hasRoom = (): boolean => !turn.budget.isSpent && !waiting.isFull
    return failThrown(
      replayer.replaySome(turn.nowMillis, hasRoom, ({ id }, kind, input) =>
        [...sources, ...transforms, ...fused].find(({ step }) => step.id === id)!.replay(kind, input, turn),
      ),
    )
  }

  /** Each stage may fill half a commit, which leaves room for the epochs that a commit has to wait for. */
  #turn(nowMillis: number, isUpstreamIdle: boolean): Turn {
    const { bytes, rows } = this.#settings.budget
    const budget = new Budget(this.#clock, { bytes: bytes / 2, rows, millis: TURN_MILLIS, mustStop: this.#mustStop })
    return { nowMillis, budget, isUpstreamIdle }
  }

  /** The share of its size or time that the next commit has used. While the store is behind, time does not count. */
  #urgency(nowMillis: number): number {
    const { budget, commitMillis } = this.#settings
    const { bytes, rows } = this.#committer.pending
    if (commitMillis === 0) return Infinity
    const { merger, waiting } = this.topology
    // Someone may be waiting for these rows, and a busy inbox would never leave an epoch empty.
    const isCaughtUp = this.#isEager && this.#committer.hasWork && waiting.isEmpty && !merger.hasBacklog
    if (isCaughtUp && !this.#committer.isBusy) return Math.max(1, bytes / budget.bytes, rows / budget.rows)
    const lateness = this.#committer.isBusy ? 0 : (nowMillis - this.#lastCommit) / commitMillis
    return Math.max(bytes / budget.bytes, rows / budget.rows, lateness)
  }
}
