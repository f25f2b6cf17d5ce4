import { randomUUID } from "node:crypto"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import { StoreError } from "../../Errors.ts"
import type { RowChanges } from "../../RowChanges.ts"
import type * as Store from "../../Store.ts"

/** A part of the engine whose changes go into each commit. */
export interface CommitParticipant {
  /** Roughly the memory held by changes that wait for the commit. */
  readonly pendingBytes: number
  /** How many rows of the store they would write, if that can be many. */
  readonly pendingRows?: number
  /** Hands its changes over, and from then on takes them for committed: after a failed commit it is thrown away. */
  flush(draft: CommitDraft): void
  /** The store now holds what was flushed. Epochs go on in the meantime, so this may come in the middle of one. */
  committed?(): void
}

/** A commit in the making, to which each `CommitParticipant` adds its changes. */
export class CommitDraft {
  readonly tables = new Map<string, RowChanges>()
  readonly timers = new Map<string, Store.TimerChanges>()
  readonly logs = new Map<string, Store.LogChanges>()
  readonly marks = new Map<string, unknown>()
  readonly writes: Array<Store.TransactionalWrite> = []
  /** To be run once the store holds the commit. */
  readonly afterwards: Array<Effect.Effect<void>> = []
  /** Marks that are saved with any commit, but are no reason to make one: watermarks move with the clock alone. */
  readonly lazyMarks = new Map<string, unknown>()
}

/** The version of what the engine writes into marks, timer keys and pages, whatever the store. */
const FORMAT_VERSION = 1
const FORMAT_MARK = "format"

const PAGES_PER_READ = 16

/** Long enough for a cluster to move a tablet or to elect a leader. */
const PATIENCE_MILLIS = 60_000
/** However long each took to fail. */
const LEAST_RETRIES = 3

const retrySchedule = Schedule.min([Schedule.exponential("100 millis"), Schedule.spaced("5 seconds")]).pipe(
  Schedule.jittered,
  Schedule.while(({ attempt, elapsed }) => attempt <= LEAST_RETRIES || elapsed < PATIENCE_MILLIS),
)

/** Repeats a call to the store while that is `Unavailable`, for about a minute. */
export const retrying = <A>(call: Effect.Effect<A, StoreError>): Effect.Effect<A, StoreError> =>
  Effect.retry(call, { while: (error) => error.isRetryable, schedule: retrySchedule })

export const readMarks: (
  store: Store.Service,
  shard: Store.Shard,
) => Effect.Effect<ReadonlyMap<string, string>, StoreError> = Effect.fnUntraced(function* (store, shard) {
  const { marks } = yield* retrying(store.readCheckpoint(shard))
  const version = Number(marks.get(FORMAT_MARK) ?? FORMAT_VERSION)
  if (!(version <= FORMAT_VERSION)) {
    const message = `${store.name} holds the pipeline "${shard.pipeline}" in format ${version}, and this release reads up to ${FORMAT_VERSION}. Use a newer release of Weir.`
    return yield* new StoreError({ reason: "Format", message })
  }
  yield* decoding(() => marks.forEach((text) => JSON.parse(text)))
  return marks
})

/** One shard's place in a store: what was committed, and the way to commit more. */
export class CheckpointStore {
  readonly store: Store.Service
  readonly lease: Store.Lease
  readonly #marks: Map<string, string>
  readonly #unclaimed: Set<string>

  private constructor(store: Store.Service, lease: Store.Lease, marks: ReadonlyMap<string, string>) {
    this.store = store
    this.lease = lease
    this.#marks = new Map(marks)
    this.#unclaimed = new Set([...marks.keys()].filter((name) => name !== FORMAT_MARK))
  }

  /** Refuses a newer format before it takes the lease, which would stop the release that wrote it. */
  static acquire(store: Store.Service, shard: Store.Shard): Effect.Effect<Store.Lease, StoreError> {
    return Effect.andThen(readMarks(store, shard), retrying(store.acquire(shard)))
  }

  static open(store: Store.Service, lease: Store.Lease): Effect.Effect<CheckpointStore, StoreError> {
    return Effect.map(readMarks(store, lease), (marks) => new CheckpointStore(store, lease, marks))
  }

  /** Reads a mark, and notes that a part of the pipeline still owns it. */
  claim<A>(name: string): A | undefined {
    this.#unclaimed.delete(name)
    const text = this.#marks.get(name)
    return text === undefined ? undefined : (JSON.parse(text) as A)
  }

  /** The marks of parts that the spec no longer has. */
  get unclaimed(): ReadonlyArray<string> {
    return [...this.#unclaimed]
  }

  readLog(log: string, after: number): Effect.Effect<Array<Store.Page>, StoreError> {
    return Effect.gen({ self: this }, function* () {
      const pages: Array<Store.Page> = []
      for (let more = true; more;) {
        const options = { after: pages.at(-1)?.last ?? after, limit: PAGES_PER_READ }
        const read = yield* retrying(this.store.readLog(this.lease, log, options))
        pages.push(...read)
        more = read.length === PAGES_PER_READ
      }
      return pages
    })
  }

  /** Gives `undefined` if the draft changes nothing. */
  prepare(draft: CommitDraft): Store.Commit | undefined {
    const { tables, timers, logs, writes } = draft
    const marks = this.#changed(draft.marks)
    if (tables.size + timers.size + logs.size + marks.size + writes.length === 0) return undefined
    for (const [name, text] of this.#changed(new Map([...draft.lazyMarks, [FORMAT_MARK, FORMAT_VERSION]]))) {
      marks.set(name, text)
    }
    for (const [name, text] of marks) this.#marks.set(name, text)
    return { id: randomUUID(), tables, timers, logs, marks, writes }
  }

  commit(commit: Store.Commit): Effect.Effect<void, StoreError> {
    return retrying(this.#settled(commit))
  }

  #changed(values: ReadonlyMap<string, unknown>): Map<string, string> {
    const texts = [...values].map(([name, value]) => [name, JSON.stringify(value)] as const)
    return new Map(texts.filter(([name, text]) => this.#marks.get(name) !== text))
  }

  /** Turns an unknown outcome into success, or into an error that says the commit can be sent again. */
  #settled(commit: Store.Commit): Effect.Effect<void, StoreError> {
    // Failing to find out must not pass for "nothing was committed".
    const checkpoint = (unknown: StoreError): Effect.Effect<Store.Checkpoint, StoreError> =>
      Effect.mapError(retrying(this.store.readCheckpoint(this.lease)), () => unknown)
    return Effect.catchIf(
      this.store.commit(this.lease, commit),
      (error) => error.reason === "UnknownOutcome",
      (error) =>
        Effect.flatMap(checkpoint(error), ({ commitId }) =>
          Option.contains(commitId, commit.id)
            ? Effect.void
            : Effect.fail(new StoreError({ reason: "Unavailable", message: error.message, cause: error })),
        ),
    )
  }
}

/** For code that decodes what is stored, and throws a `StoreError` at what does not fit. */
export const decoding = <A>(decode: () => A): Effect.Effect<A, StoreError> =>
  Effect.try({
    try: decode,
    catch: (cause) =>
      cause instanceof StoreError
        ? cause
        : new StoreError({
            reason: "Invalid",
            message: `The engine's records in the store are damaged: ${cause}`,
            cause,
          }),
  })
