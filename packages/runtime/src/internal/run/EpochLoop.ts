import { UnixTime } from "@weir/core"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type { HandlerError, InputError, OutputError, StoreError } from "../../Errors.ts"
import { inEpochSpan } from "../status/spans.ts"
import { choosePartitions } from "../sources/alignment.ts"
import type { SizedBlueprint, Topology } from "./assemble.ts"
import type { CommitControl, Committer } from "../commit/Committer.ts"
import type { KeyVisitor } from "../steps/KeyVisitor.ts"
import type { CommitBudget } from "../commit/commitBudget.ts"

export type LoopError<E> = HandlerError<E> | InputError | OutputError | StoreError

export interface LoopControl extends CommitControl {
  readonly isStopping: () => boolean
}

interface Paged {
  readonly pageNeedsCommit: boolean
  readPage(): Effect.Effect<void, StoreError>
}

/**
 * Runs epochs and commits them. An epoch takes one batch through each computation. A commit holds whole epochs, as
 * many as fit in `batch_duration`, so that small batches do not each pay for a write to disk.
 */
export class EpochLoop<E> {
  readonly topology: Topology<E>
  /** The number of commits after which it is to make way for a loop with larger batches. */
  lastsUntil = Infinity
  readonly #committer: Committer
  readonly #budget: CommitBudget
  readonly #control: LoopControl
  readonly #commitMillis: number
  readonly #leaveOpen: boolean
  #lastCommit: number
  /** Whether a source has other partitions than it was opened with. */
  #partitionsChanged = false
  /** An unreadable row ends the run, but only after the rows before it are handled and committed. */
  #inputError: InputError | undefined

  constructor(
    committer: Committer,
    { plan, leaveOpen, budget }: SizedBlueprint<E>,
    topology: Topology<E>,
    control: LoopControl,
    nowMillis: number,
  ) {
    this.topology = topology
    this.#committer = committer
    this.#budget = budget
    this.#control = control
    this.#leaveOpen = leaveOpen
    this.#commitMillis = plan.commitMillis
    this.#lastCommit = nowMillis
  }

  get inputEnded(): boolean {
    return this.topology.sources.every((stage) => stage.cursors.every((cursor) => cursor.status === "end"))
  }

  /** Whether all has to be loaded anew. Nothing more is read. */
  get isOutdated(): boolean {
    return this.#partitionsChanged || (this.#control.tally.progress.commits >= this.lastsUntil && !this.inputEnded)
  }

  /** After the end of the input only endless visitors begin passes by the clock, or a run might never end. */
  get periodicVisitors(): ReadonlyArray<KeyVisitor> {
    const { visitors } = this.topology
    return this.inputEnded ? visitors.filter(({ settings }) => !settings.finite && !this.#leaveOpen) : visitors
  }

  /** Runs until nothing can be done without new input or a later clock, or until asked to stop, and commits. */
  catchUp(): Effect.Effect<void, LoopError<E>> {
    return Effect.gen({ self: this }, function* () {
      const { inboxes } = this.topology
      const { isStopping } = this.#control
      for (let busy = true; busy && !isStopping();) {
        const nowMillis = yield* Clock.currentTimeMillis
        const urgency = Math.max(this.#fullness(), this.#lateness(nowMillis))
        // Messages that wait between computations would have to be stored, so they get some time to drain.
        const drained = inboxes.every((inbox) => inbox.size === 0)
        for (const visitor of this.periodicVisitors)
          if (visitor.nextPass <= nowMillis) visitor.beginPass(nowMillis, false)
        const paging = this.#needingPages()
        const needsCommit = paging.some((part) => part.pageNeedsCommit)
        const commits = urgency >= (drained ? 1 : 2) || needsCommit
        if (commits) {
          yield* this.#committer.begin()
          this.#lastCommit = yield* Clock.currentTimeMillis
        }
        yield* needsCommit ? this.#committer.finish() : this.#committer.check()
        for (const part of paging) yield* part.readPage()
        const reads = this.#inputError === undefined && !this.isOutdated && (commits || urgency < 1)
        // The wait for a commit may have been long.
        const epochMillis = commits ? yield* Clock.currentTimeMillis : nowMillis
        busy =
          (yield* inEpochSpan(this.#committer.shard, this.#epoch(epochMillis, reads))) ||
          this.#needingPages().length > 0
      }
      yield* this.#committer.settle()
      this.#lastCommit = yield* Clock.currentTimeMillis
      if (this.#inputError !== undefined) return yield* this.#inputError
    }).pipe(Effect.tapError(() => Effect.ignore(this.#committer.finish())))
  }

  /** The share of its time that the next commit has used. While the store is behind, waiting would gain nothing. */
  #lateness(nowMillis: number): number {
    if (this.#commitMillis === 0) return Infinity
    return this.#committer.isBusy ? 0 : (nowMillis - this.#lastCommit) / this.#commitMillis
  }

  /** The share of its budget that the next commit has used. */
  #fullness(): number {
    let [bytes, rows] = [0, 0]
    for (const part of this.topology.participants) {
      bytes += part.pendingBytes
      rows += part.pendingRows ?? 0
    }
    return Math.max(bytes / this.#budget.bytes, rows / this.#budget.rows)
  }

  /** The parts that cannot go on before they have read from the store. */
  #needingPages(): Array<Paged> {
    const { timers, visitors } = this.topology
    const queues = timers.filter(({ queue, dueTime }) => queue.needsPage(dueTime)).map(({ queue }) => queue)
    return [...queues, ...visitors.filter((visitor) => visitor.needsPage)]
  }

  /** Gives whether anything has happened. */
  readonly #epoch = Effect.fnUntraced({ self: this }, function* (nowMillis: number, reads: boolean): Effect.fn.Return<
    boolean,
    LoopError<E>
  > {
    const { sources, transforms, inboxes, box, replayer, placement } = this.topology
    const now = UnixTime.fromMillis(nowMillis)
    let worked = false
    let moved = false
    box.now = now
    const isReplaying = replayer?.isDone === false
    if (isReplaying && !inboxes.some((inbox) => inbox.isFull)) {
      for (const stage of transforms) stage.advanceWatermarks(now)
      yield* replayer.replaySome(nowMillis)
      worked = true
    }
    const chosen = reads && !isReplaying ? choosePartitions(sources, nowMillis) : []
    for (const { stage, cursor } of chosen.filter(({ stage, cursor }) => !stage.worker.isBlocked(cursor.streamId))) {
      // A caught-up partition would never get its turn after one that fills every batch.
      if (cursor.status !== "waiting" && stage.worker.isBlocked(cursor.streamId)) continue
      const before = cursor.status
      const chunk = yield* Effect.result(stage.read(cursor))
      if (Result.isFailure(chunk)) {
        this.#inputError = chunk.failure
        break
      }
      yield* stage.handle(cursor, chunk.success, nowMillis)
      if (chunk.success.rows.length > 0 || chunk.success.badRows?.length) worked = true
      if (cursor.status === "more" || cursor.status !== before) moved = true
      if (chunk.success.partitionsChanged) this.#partitionsChanged = true
      // Nothing else holds back many partitions that feed a sink directly.
      if (chunk.success.rows.length > 0 && this.#fullness() >= 2) break
    }
    for (const stage of sources) if (stage.advanceWatermarks(nowMillis)) moved = true
    for (const stage of transforms) {
      if (placement.refusal) break
      if (stage.advanceWatermarks(now)) moved = true
      if (!(yield* stage.runBatch(nowMillis))) continue
      stage.advanceWatermarks(now)
      worked = true
    }
    if (placement.refusal) return yield* placement.refusal
    if (worked) this.#committer.epochs++
    return worked || moved
  })
}
