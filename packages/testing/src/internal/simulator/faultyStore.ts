import { type Store, StoreError, type StoreErrorReason } from "@weir/runtime"
import * as Effect from "effect/Effect"
import { notExactlyOnce } from "./Finding.ts"
import { type Entry, isHandled } from "./Journal.ts"
import { type Process, SIMULATED } from "./Process.ts"

const workIn = (entries: ReadonlyArray<Entry>): string => {
  let [read, handled] = [0, 0]
  for (const entry of entries) {
    if (isHandled(entry)) handled += entry.inputs.length
    else read += entry.to - entry.from
  }
  return `${read} read, ${handled} handled`
}

/** The store as one process reaches it. */
export const faultyStore = (store: Store.Service, process: Process): Store.Service => {
  const { world, random } = process

  const fail = (reason: StoreErrorReason, what: string): Effect.Effect<never, StoreError> => {
    process.note(`gets ${reason} from ${what}`)
    return Effect.fail(new StoreError({ reason, message: `${SIMULATED}: ${reason}.` }))
  }

  const call = <A>(what: string, effect: Effect.Effect<A, StoreError>): Effect.Effect<A, StoreError> =>
    process.call(
      "store",
      what,
      Effect.suspend(() => (process.hasFault("store unavailable") ? fail("Unavailable", what) : effect)),
    )

  // Uninterruptible, so that the history has exactly what the store has.
  const apply = (lease: Store.Lease, commit: Store.Commit): Effect.Effect<void, StoreError> =>
    store.commit(lease, commit).pipe(
      Effect.map(() => process.note(`commits: ${workIn(world.history.accept(commit.id))}`)),
      Effect.uninterruptible,
      Effect.catchIf(
        (error) => error.reason === "Conflict",
        // The engine would go back and repair it, which would hide a stale cache or a commit that was sent twice.
        ({ message }) => world.report(notExactlyOnce(`A commit conflicts, though nothing else writes. ${message}`)),
      ),
    )

  const commit = (lease: Store.Lease, changes: Store.Commit): Effect.Effect<void, StoreError> => {
    if (process.hasFault("commit too large")) return fail("TooLarge", "a commit")
    if (process.hasFault("failed commit")) {
      return fail(random.pick(["Unavailable", "UnknownOutcome", "Conflict", "Failed"]), "a commit that is not applied")
    }
    return Effect.flatMap(apply(lease, changes), () =>
      process.hasFault("lost reply") ? fail("UnknownOutcome", "a commit that is applied") : Effect.void,
    )
  }

  const acquire = (shard: Store.Shard): Effect.Effect<Store.Lease, StoreError> =>
    Effect.map(store.acquire(shard), (lease) => {
      world.owner = process
      process.hasHadLease = true
      return lease
    })

  return {
    ...store,
    lookup: (path, keys) => call("a lookup", store.lookup(path, keys)),
    readRanges: (path, ranges) => call("a range read", store.readRanges(path, ranges)),
    scan: (path, options) => call("a scan", store.scan(path, options)),
    acquire: (shard) => call("taking the lease", Effect.uninterruptible(acquire(shard))),
    readCheckpoint: (shard) => call("reading the checkpoint", store.readCheckpoint(shard)),
    readTimers: (shard, queue, options) => call("reading timers", store.readTimers(shard, queue, options)),
    readLog: (shard, log, options) => call(`reading the log ${log}`, store.readLog(shard, log, options)),
    commit: (lease, changes) =>
      process.call(
        "commit",
        "a commit",
        Effect.suspend(() => commit(lease, changes)),
      ),
  }
}
