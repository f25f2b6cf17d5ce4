// Each transaction also commits the number of its last row, as the offset of a group named after the transactional id.
// Taking the id fences every other producer and settles what it left open, so the number read next is exact, and stays so
// until this producer is fenced in turn. All recovery is therefore the same: take the id again, and read the number.
import type { Connection } from "@platformatic/kafka"
import * as Effect from "effect/Effect"
import { millisOf } from "../client/Cluster.ts"
import { Fault } from "../client/Fault.ts"
import { groupOffsetOf } from "../client/offsets.ts"
import type { RowRange } from "./pieces.ts"
import { type Load, loadOf, type Producer, produce } from "./produce.ts"

interface Session {
  readonly producerId: bigint
  readonly producerEpoch: number
  /** By partition. */
  readonly sequences: Map<number, number>
}

const PROGRESS_TAG = "weir/1"
/** Sequence numbers have 31 bits, and begin again with each producer session. */
const MAX_SEQUENCE = 2 ** 30
const BUSY_MILLIS = 10
const BUSY_TRIES = 100

const SESSION_LOST = new Set([
  "PRODUCER_FENCED",
  "INVALID_PRODUCER_EPOCH",
  "INVALID_PRODUCER_ID_MAPPING",
  "INVALID_TXN_STATE",
  "UNKNOWN_PRODUCER_ID",
  "OUT_OF_ORDER_SEQUENCE_NUMBER",
  "TRANSACTION_ABORTABLE",
  "TRANSACTION_COORDINATOR_FENCED",
])

/** Writes one shard's rows exactly once. Call one method at a time. */
export class Transactor {
  /** The number of the last row that is known to be published. */
  published = 0
  readonly #producer: Producer
  #session: Session | undefined
  /** The session in which a transaction may be open. */
  #unfinished: Session | undefined
  #mayLackProgress: boolean

  /** `isNew`: the store has no record of this transactional id, so Kafka need have none either. */
  constructor(producer: Producer, isNew: boolean) {
    this.#producer = producer
    this.#mayLackProgress = isNew
  }

  /** Writes the rows that Kafka lacks. With no rows it records the number again, which keeps it from expiring. */
  publish(range: RowRange): Effect.Effect<void, Fault> {
    const { cluster, options } = this.#producer
    const { first, last } = range
    const attempt = Effect.gen({ self: this }, function* () {
      const session = this.#session ?? (yield* this.#initProducer(range))
      this.#session = undefined
      if (last < first || this.published < last) {
        const topic = yield* cluster.topic(options.topic)
        yield* this.#commit(session, loadOf(this.#producer, topic, range, this.published))
      }
      if ([...session.sequences.values()].every((sequence) => sequence < MAX_SEQUENCE)) this.#session = session
    })
    const step = cluster.persist(
      Effect.mapError(attempt, (fault) =>
        SESSION_LOST.has(fault.code ?? "")
          ? new Fault({ message: fault.message, code: fault.code, isTransient: true })
          : fault,
      ),
    )
    return Effect.asVoid(Effect.repeat(step, { while: () => this.published < last }))
  }

  /** An open transaction would hold up the topic's readers until it timed out. */
  abandon(): Effect.Effect<unknown, Fault> {
    return this.#unfinished === undefined ? Effect.void : this.#end(this.#unfinished, false)
  }

  #initProducer({ first, last }: RowRange): Effect.Effect<Session, Fault> {
    return Effect.gen({ self: this }, function* () {
      const { cluster, options, id } = this.#producer
      const timeout = millisOf(options.transactionTimeout ?? "1 minute")
      const { producerId, producerEpoch } = yield* this.#ask("transaction", (connection) =>
        cluster.library.initProducerIdV4.api.async(connection, id, timeout, -1n, -1),
      )
      this.#unfinished = undefined
      const progress = yield* groupOffsetOf(cluster, id, options.topic, 0)
      const isKnown = progress?.metadata === PROGRESS_TAG && progress.offset >= first - 1
      if (!isKnown && last >= first && !this.#mayLackProgress && !options.allowMissingProgress) {
        const message =
          `Rows ${first} to ${last} may be there already, and the group "${id}", which would tell, ` +
          "has expired or was changed. To write them, perhaps twice, set allow_missing_progress_marker for one run."
        return yield* new Fault({ message })
      }
      this.published = isKnown ? progress.offset : first - 1
      return { producerId, producerEpoch, sequences: new Map() }
    })
  }

  #commit(session: Session, load: Load): Effect.Effect<void, Fault> {
    return Effect.gen({ self: this }, function* () {
      const { cluster, id } = this.#producer
      const { addOffsetsToTxnV3, addPartitionsToTxnV3, txnOffsetCommitV3 } = cluster.library
      const { producerId, producerEpoch, sequences } = session
      const { name } = load.topic
      this.#unfinished = session
      yield* this.#ask("transaction", (connection) =>
        addOffsetsToTxnV3.api.async(connection, id, producerId, producerEpoch, id),
      )
      if (load.batches.size > 0) {
        const topics = [{ name, partitions: [...load.batches.keys()] }]
        const transaction = { transactionalId: id, producerId, producerEpoch, verifyOnly: false, topics }
        yield* this.#ask("transaction", (connection) => addPartitionsToTxnV3.api.async(connection, [transaction]))
        yield* produce(this.#producer, load, (partition, records) => {
          const sequence = sequences.get(partition) ?? 0
          sequences.set(partition, sequence + records)
          return { producerId, producerEpoch, sequence }
        })
      }
      const progress = {
        partitionIndex: 0,
        committedOffset: BigInt(load.last),
        committedLeaderEpoch: -1,
        committedMetadata: PROGRESS_TAG,
      }
      yield* this.#ask("group", (connection) =>
        txnOffsetCommitV3.api.async(connection, id, id, producerId, producerEpoch, -1, "", null, [
          { name, partitions: [progress] },
        ]),
      )
      yield* this.#end(session, true)
      this.#unfinished = undefined
      this.#mayLackProgress = false
      this.published = load.last
    })
  }

  #end({ producerId, producerEpoch }: Session, commits: boolean): Effect.Effect<unknown, Fault> {
    const { cluster, id } = this.#producer
    return this.#ask("transaction", (connection) =>
      cluster.library.endTxnV3.api.async(connection, id, producerId, producerEpoch, commits),
    )
  }

  /** The coordinator refuses for a moment while it finishes the transaction before. */
  #ask<A>(kind: "group" | "transaction", request: (connection: Connection) => Promise<A>): Effect.Effect<A, Fault> {
    return Effect.gen({ self: this }, function* () {
      const { cluster, id, lane } = this.#producer
      for (let tries = 1; ; tries++) {
        const result = yield* Effect.result(cluster.sendToCoordinator(kind, id, lane, request))
        if (result._tag === "Success") return result.success
        if (result.failure.code !== "CONCURRENT_TRANSACTIONS" || tries === BUSY_TRIES) return yield* result.failure
        yield* Effect.sleep(BUSY_MILLIS)
      }
    })
  }
}
