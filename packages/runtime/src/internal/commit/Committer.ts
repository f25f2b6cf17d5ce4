import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type * as Scope from "effect/Scope"
import type { OutputError, StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import type { Recorder } from "../status/Recorder.ts"
import { inCommitSpan } from "../status/spans.ts"
import type { Topology } from "../run/assemble.ts"
import { CommitDraft, type CheckpointStore } from "./CheckpointStore.ts"
import type { Progress, Tally } from "../run/Tally.ts"

export interface CommitControl {
  readonly tally: Tally
  readonly onProgress: (progress: Progress) => Effect.Effect<void>
}

type CommitError = StoreError | OutputError

const MAX_CALLS_AT_ONCE = 16

/** Commits and publishes in the background, one commit at a time, while the next epochs are computed. */
export class Committer {
  /** How many have run since the last commit began. */
  epochs = 0
  readonly #checkpoints: CheckpointStore
  readonly #topology: Topology<unknown>
  readonly #recorder: Recorder
  readonly #control: CommitControl
  readonly #scope: Scope.Scope
  #running: Fiber.Fiber<void, CommitError> | undefined

  constructor(
    checkpoints: CheckpointStore,
    topology: Topology<unknown>,
    recorder: Recorder,
    control: CommitControl,
    scope: Scope.Scope,
  ) {
    this.#checkpoints = checkpoints
    this.#topology = topology
    this.#recorder = recorder
    this.#control = control
    this.#scope = scope
  }

  get shard(): Store.Shard {
    return this.#checkpoints.lease
  }

  get isBusy(): boolean {
    return this.#running !== undefined && this.#running.pollUnsafe() === undefined
  }

  /** Waits for the commit that is on its way, if any. */
  finish(): Effect.Effect<void, CommitError> {
    return this.#running === undefined ? Effect.void : Fiber.join(this.#running)
  }

  /** Fails if the last commit has. It does not wait. */
  check(): Effect.Effect<void, CommitError> {
    return this.#running?.pollUnsafe() ?? Effect.void
  }

  /** Only between epochs. Gives whether there was anything to commit. */
  begin(): Effect.Effect<boolean, CommitError> {
    return Effect.gen({ self: this }, function* () {
      yield* this.finish()
      const { participants } = this.#topology
      const { tally } = this.#control
      const nowMillis = yield* Clock.currentTimeMillis
      const draft = new CommitDraft()
      for (const part of participants) part.flush(draft)
      const onBegin = this.#recorder.flush(draft, this.epochs, nowMillis)
      const commit = this.#checkpoints.prepare(draft)
      if (commit === undefined) {
        for (const part of participants) part.committed?.()
        yield* this.#recorder.noteIfDue(nowMillis)
        return false
      }
      const onStored = onBegin()
      const storing = inCommitSpan(this.shard, commit, this.epochs, this.#checkpoints.commit(commit))
      const progress = tally.propose(this.#topology, this.epochs)
      this.epochs = 0
      const whole = Effect.andThen(storing, this.#afterCommit(progress, draft.afterwards, onStored))
      this.#running = yield* Effect.forkIn(whole, this.#scope, { startImmediately: true })
      return true
    })
  }

  /** Commits all that has been done, and waits until nothing is left to publish or to record. */
  settle(): Effect.Effect<void, CommitError> {
    // The second commit records what the sinks published after the first.
    return this.begin().pipe(Effect.andThen(this.begin()), Effect.andThen(Effect.suspend(() => this.finish())))
  }

  readonly #afterCommit = Effect.fnUntraced(
    { self: this },
    function* (
      progress: Progress,
      calls: CommitDraft["afterwards"],
      onStored: (nowMillis: number) => void,
    ): Effect.fn.Return<void, OutputError> {
      for (const part of this.#topology.participants) part.committed?.()
      this.#control.tally.accept(progress)
      onStored(yield* Clock.currentTimeMillis)
      for (const outbox of this.#topology.outboxes) yield* outbox.publish()
      yield* Effect.all(calls, { concurrency: MAX_CALLS_AT_ONCE, discard: true })
      yield* this.#control.onProgress(progress)
    },
  )
}
