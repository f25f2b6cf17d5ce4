import type { InputError, Source, Store } from "@weir/runtime"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { labelOf } from "../../places.ts"
import { asInput, asStoreError, type Fault, withRetries, mismatch } from "../faults.ts"
import type { Consumer } from "./Consumer.ts"
import { offsetIn, toPosition, trimmed } from "./positions.ts"
import type { Limit, Pulled, Puller } from "./Puller.ts"
import type { RowReader } from "./RowReader.ts"

/** What the partitions of one source share. */
export interface Shared {
  readonly consumer: Consumer
  readonly reader: RowReader
  /** Whether the consumer is advanced by the store's commit. */
  readonly advancesInCommit: boolean
  /** Whether the source has to be opened again. It looks only now and then. */
  readonly hasChanged: Effect.Effect<boolean>
}

export interface Start {
  readonly id: string
  readonly index: number
  readonly offset: number
  /** `Infinity`, unless the source is finite. */
  readonly end: number
  /** The consumer's stored offset. */
  readonly consumed: number
  /** Whether it has no committed position, so that nothing is lost if the first rows have gone by now. */
  readonly isNew: boolean
}

/** One tablet of a queue. */
export class QueuePartition implements Source.Partition {
  readonly id: string
  readonly name: string
  readonly index: number
  /** The index of the next row to give. */
  offset: number
  readonly #shared: Shared
  readonly #puller: Puller
  readonly #end: number
  #consumed: number
  #isNew: boolean
  #held: Pulled = []
  #hasWarnedOfMeta = false

  constructor(shared: Shared, start: Start, puller: Puller) {
    this.id = start.id
    this.name = `${labelOf(shared.consumer.queue)}, partition ${start.index}`
    this.index = start.index
    this.offset = start.offset
    this.#shared = shared
    this.#puller = puller
    this.#end = start.end
    this.#consumed = start.consumed
    this.#isNew = start.isNew
  }

  readonly read = (limit: Limit): Effect.Effect<Source.Chunk, InputError> => asInput(this.#read(limit))

  readonly inCommit = (position: string): Store.TransactionalWrite | undefined => {
    const offset = offsetIn(position)
    if (!this.#shared.advancesInCommit || !this.#shouldAdvanceTo(offset)) return undefined
    this.#consumed = offset
    return { rows: 1, write: asStoreError(this.#shared.consumer.advance(this.index, offset)) }
  }

  readonly afterCommit = (position: string): Effect.Effect<void> =>
    Effect.suspend(() => {
      const offset = offsetIn(position)
      if (!this.#shouldAdvanceTo(offset)) return Effect.void
      this.#consumed = offset
      return Effect.catch(this.#shared.consumer.advance(this.index, offset), (error) =>
        Effect.logWarning(`The consumer of ${this.name} lags behind the store, which is harmless. ${error.message}`),
      )
    })

  /** The committed position may be one that the user has overruled, by moving the consumer. */
  #shouldAdvanceTo(offset: number): boolean {
    return offset > this.#consumed && offset <= this.offset
  }

  #read(limit: Limit): Effect.Effect<Source.Chunk, Fault> {
    return Effect.gen({ self: this }, function* () {
      const { consumer, reader, hasChanged } = this.#shared
      if (this.#held.length === 0 && this.offset < this.#end) yield* this.#fill(limit)
      const taken = this.#held.slice(0, Math.min(limit.rows, Math.max(0, this.#end - this.offset)))
      const { used, problem, ignored, rowIndexes, ...messages } = reader.read(taken, yield* Clock.currentTimeMillis)
      if (used === 0 && problem !== undefined) return yield* mismatch(`${this.name}, row ${this.offset}: ${problem}`)
      if (ignored !== undefined && !this.#hasWarnedOfMeta) {
        this.#hasWarnedOfMeta = true
        yield* Effect.logWarning(
          `${this.name}, row ${ignored}: its malformed meta is passed over. Later ones are too, with no warning.`,
        )
      }
      this.#held = this.#held.slice(used)
      if (used > 0) this.offset = taken[used - 1].rowIndex + 1
      return {
        ...messages,
        position: toPosition(consumer, this.offset),
        status: this.offset >= this.#end ? "end" : used > 0 ? "more" : "waiting",
        partitionsChanged: yield* hasChanged,
        locate: (index: number) => `${this.name}, row ${rowIndexes[index]}`,
      } as const
    })
  }

  #fill(limit: Limit): Effect.Effect<void, Fault> {
    return Effect.gen({ self: this }, function* () {
      const { consumer } = this.#shared
      const { cluster, path } = consumer.queue
      this.#held = yield* this.#puller.take(limit)
      let first = this.#held.at(0)?.rowIndex ?? this.offset
      // A finite source would wait for ever for rows that have all been trimmed.
      if (this.#held.length === 0 && this.#end !== Infinity) {
        first = (yield* withRetries(cluster.queues.partitions(path, [this.index])))[0].start
      }
      if (first > this.offset && !this.#isNew) return yield* trimmed(consumer, this.index, this.offset, first)
      this.offset = Math.max(this.offset, first)
      this.#isNew = false
    })
  }
}
