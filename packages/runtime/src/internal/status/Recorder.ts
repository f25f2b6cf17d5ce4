import { randomUUID } from "node:crypto"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { StoreError } from "../../Errors.ts"
import type { Blueprint, Topology } from "../run/assemble.ts"
import { type CommitDraft, type CheckpointStore, retrying } from "../commit/CheckpointStore.ts"
import { type Counters, type Facts, isFacts, NO_FACTS, STATUS_MARK, sumCounters } from "./facts.ts"
import type { Monitor, Watched } from "./Monitor.ts"
import { freshCounters, observe } from "./observe.ts"

/** How long a run that has nothing to commit goes without a note. */
const NOTE_MILLIS = 10_000
/** The same, after a partition's state has changed. */
const NEWS_MILLIS = 1000
/** How long after a note was due the run counts as silent. */
const GRACE_MILLIS = 20_000
/** How long the end of a run may wait for its note. */
const LAST_NOTE_MILLIS = 5000

const gistOf = ({ state, partitions }: Facts): string => [state, ...partitions.map((each) => each.state)].join()

/**
 * Keeps a shard's facts in the store. They go with each commit. A stalled run makes none, so it leaves *notes*: writes
 * of that one mark, which change nothing that the engine reads back, and which the run can do without.
 */
export class Recorder implements Watched {
  /** Set for a run that goes on by itself. */
  leavesNotes = false
  readonly #checkpoints: CheckpointStore
  readonly #topology: Topology<unknown>
  readonly #monitor: Monitor
  /** A commit may be put off for twice the `batch_duration`. */
  readonly #commitMillis: number
  #state: Facts["state"] = "running"
  /** What the store has, or is about to have. */
  #stored: Facts
  #isStoredOurs = false
  #triedAt: number
  #expectedBy: number

  private constructor(
    checkpoints: CheckpointStore,
    topology: Topology<unknown>,
    { plan, monitor }: Blueprint<unknown>,
    nowMillis: number,
  ) {
    this.#checkpoints = checkpoints
    this.#topology = topology
    this.#monitor = monitor
    this.#commitMillis = 2 * plan.commitMillis
    const mark = checkpoints.claim(STATUS_MARK)
    this.#stored = isFacts(mark) ? mark : NO_FACTS
    this.#triedAt = nowMillis
    this.#expectedBy = this.#deadline(nowMillis, 0)
    const keyOf = (...ids: Array<string>): string => JSON.stringify(ids)
    const known = new Map(
      this.#stored.partitions.map((each) => [keyOf(each.computationId, each.sourceId, each.id), each]),
    )
    for (const { worker, cursors } of topology.sources) {
      for (const cursor of cursors)
        cursor.movedAt = known.get(keyOf(worker.step.id, cursor.streamId, cursor.partition.id))?.movedAt ?? nowMillis
    }
  }

  /** The monitor watches it for as long as the scope lasts. */
  static open(
    checkpoints: CheckpointStore,
    topology: Topology<unknown>,
    blueprint: Blueprint<unknown>,
  ): Effect.Effect<Recorder, never, Scope.Scope> {
    const { monitor } = blueprint
    const { shard } = checkpoints.lease
    return Effect.acquireRelease(
      Effect.map(Clock.currentTimeMillis, (nowMillis) => {
        const recorder = new Recorder(checkpoints, topology, blueprint, nowMillis)
        monitor.attach(shard, recorder)
        return recorder
      }),
      () => Effect.map(Clock.currentTimeMillis, (nowMillis) => monitor.detach(shard, nowMillis)),
    )
  }

  get fresh(): Counters {
    return freshCounters(this.#topology)
  }

  facts(nowMillis: number): Facts {
    const { lastCommitAt, counters } = this.#stored
    const times = { observedAt: nowMillis, expectedBy: this.#expectedBy, lastCommitAt }
    return { state: this.#state, ...times, ...observe(this.#topology, nowMillis), counters }
  }

  /**
   * Adds the facts to a draft. Call the result if a commit is made of it, before the tally takes the counts. That gives
   * what to call once the store holds the commit.
   */
  flush(draft: CommitDraft, epochs: number, nowMillis: number): () => (doneMillis: number) => void {
    this.#state = "running"
    const counts = { ...this.fresh, epochs, commits: 1 }
    const counters = sumCounters([this.#stored.counters, counts]) as Facts["counters"]
    const facts = {
      ...this.facts(nowMillis),
      expectedBy: this.#deadline(nowMillis, 0),
      lastCommitAt: nowMillis,
      counters,
    }
    draft.lazyMarks.set(STATUS_MARK, facts)
    this.#expectedBy = facts.expectedBy
    return () => {
      this.#keep(facts)
      this.#triedAt = nowMillis
      this.#monitor.count(counts)
      return (doneMillis) => {
        this.#monitor.committed(counts, Math.max(0, doneMillis - nowMillis))
        this.#monitor.refreshGauges(doneMillis)
      }
    }
  }

  /** For a run that has found nothing to commit. Like the two below, only while no commit is on its way. */
  noteIfDue(nowMillis: number): Effect.Effect<void, StoreError> {
    this.#monitor.refreshGauges(nowMillis)
    const isDue = this.leavesNotes && Math.abs(nowMillis - this.#triedAt) >= NOTE_MILLIS
    return isDue ? this.#note(this.facts(nowMillis)) : Effect.void
  }

  /** For a run that is about to sleep. */
  notePause(nowMillis: number, pauseMillis: number): Effect.Effect<void, StoreError> {
    this.#expectedBy = this.#deadline(nowMillis, pauseMillis)
    const facts = this.facts(nowMillis)
    const hasNews = !this.#isStoredOurs || gistOf(facts) !== gistOf(this.#stored)
    const isDue = pauseMillis > NOTE_MILLIS || (hasNews && nowMillis - this.#triedAt >= NEWS_MILLIS)
    return isDue ? this.#note(facts) : Effect.void
  }

  /** A run that has found all as the last one left it writes nothing. */
  noteEnd(state: "stopped" | "open" | "complete", nowMillis: number): Effect.Effect<void> {
    this.#state = state
    if (!this.#isStoredOurs && this.#stored.state === state) return Effect.void
    // A run that is stopped before its first epoch knows less than the store.
    const facts = this.#isStoredOurs || state !== "stopped" ? this.facts(nowMillis) : { ...this.#stored, state }
    return facts.observedAt === null ? Effect.void : Effect.ignore(Effect.timeout(this.#note(facts), LAST_NOTE_MILLIS))
  }

  #deadline(nowMillis: number, pauseMillis: number): number {
    return nowMillis + NOTE_MILLIS + pauseMillis + this.#commitMillis + GRACE_MILLIS
  }

  #keep(facts: Facts): void {
    this.#stored = facts
    this.#isStoredOurs = true
  }

  /** One try. It fails only if the lease is lost, or if the note could still land on top of a later commit's id. */
  #note(facts: Facts): Effect.Effect<void, StoreError> {
    const { store, lease } = this.#checkpoints
    this.#triedAt = facts.observedAt!
    const marks = new Map([[STATUS_MARK, JSON.stringify(facts)]])
    const note = { id: randomUUID(), tables: new Map(), timers: new Map(), logs: new Map(), marks }
    return Effect.matchEffect(store.commit(lease, note), {
      onSuccess: () => Effect.sync(() => this.#keep(facts)),
      onFailure: (error) => {
        if (error.reason === "Fenced") return Effect.fail(error)
        const mustSettle = error.reason === "UnknownOutcome" && facts.state === "running"
        return mustSettle ? Effect.asVoid(retrying(store.readCheckpoint(lease))) : Effect.logDebug(error.message)
      },
    })
  }
}
