import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { type Cluster, GENERAL } from "../client/Cluster.ts"

/** An instance's place in its group, which takes offsets from members only. */
export interface Seat {
  readonly memberId: string
  readonly generation: number
  readonly shards: ReadonlySet<number>
}

const PERIOD_MILLIS = 1000
const LAST_TRY_MILLIS = 3000
/** A rebalance or an outage makes a few tries fail. */
const FAILURES_TO_WARN = 30

/** Tells a group of the offsets that the store has committed, for lag tools. It never holds up or fails a run. */
export class OffsetCommitter {
  readonly #cluster: Cluster
  readonly #group: string
  readonly #topic: string
  readonly #seat: () => Seat | undefined
  readonly #untold = new Map<number, number>()
  #failures = 0

  constructor(cluster: Cluster, group: string, topic: string, seat: () => Seat | undefined) {
    this.#cluster = cluster
    this.#group = group
    this.#topic = topic
    this.#seat = seat
  }

  note(partition: number, offset: number): void {
    this.#untold.set(partition, offset)
  }

  start(): Effect.Effect<unknown, never, Scope.Scope> {
    const lastTry = Effect.timeoutOption(Effect.interruptible(this.#tell(true)), LAST_TRY_MILLIS)
    const forever = Effect.forever(Effect.delay(this.#tell(false), PERIOD_MILLIS))
    return Effect.andThen(
      Effect.addFinalizer(() => lastTry),
      Effect.forkScoped(forever),
    )
  }

  #tell(persists: boolean): Effect.Effect<void> {
    const attempt = Effect.gen({ self: this }, function* () {
      const seat = this.#seat()
      // The offset of a shard that has moved may be behind what its new owner has told.
      const told = [...this.#untold].filter(([partition]) => seat?.shards.has(partition) ?? true)
      if (told.length === 0) return
      const partitions = told.map(([partitionIndex, offset]) => ({
        partitionIndex,
        committedOffset: BigInt(offset),
        committedLeaderEpoch: -1,
      }))
      const { api } = this.#cluster.library.offsetCommitV8
      yield* this.#cluster.sendToCoordinator("group", this.#group, GENERAL, (connection) =>
        api.async(connection, this.#group, seat?.generation ?? -1, seat?.memberId ?? "", null, [
          { name: this.#topic, partitions },
        ]),
      )
      this.#failures = 0
      for (const [partition, offset] of told) if (this.#untold.get(partition) === offset) this.#untold.delete(partition)
    })
    // An answer such as "the coordinator is loading" passes soon. A broker that is away would hold up the end of the run.
    const repeated = Effect.retry(attempt.pipe(Effect.tapError(() => Effect.sleep(persists ? 50 : 0))), {
      while: ({ code, isTransient }) => persists && code !== undefined && isTransient === true,
    })
    return Effect.catch(repeated, ({ message }) =>
      ++this.#failures === FAILURES_TO_WARN
        ? Effect.logWarning(`The group "${this.#group}" does not show the offsets of ${this.#topic}. ${message}`)
        : Effect.void,
    )
  }
}
