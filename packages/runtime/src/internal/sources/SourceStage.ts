import type { UnixTime } from "@weir/core"
import { type Batch, Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { type HandlerError, InputError, type StoreError } from "../../Errors.ts"
import type * as Source from "../../Source.ts"
import { type ShardAssignment, type Series, seriesOf } from "../sharding/ShardAssignment.ts"
import { Envelope } from "../steps/Envelope.ts"
import type { Inbox } from "../steps/Inbox.ts"
import type { CommitDraft, CommitParticipant, CheckpointStore } from "../commit/CheckpointStore.ts"
import { PartitionCursor, type PartitionMark } from "./PartitionCursor.ts"
import type { Inputs } from "../deadLetters/Replayer.ts"
import type { States } from "../state/States.ts"
import type { HandlerRunner } from "../steps/HandlerRunner.ts"

/** By partition id. */
type Mark = ReadonlyArray<readonly [string, PartitionMark]>

export interface SourceOptions {
  readonly leaveOpen: boolean
  /** How far an event time may be ahead of the clock. */
  readonly futureSeconds: number
  readonly assignment?: ShardAssignment | undefined
}

const NONE: ReadonlyMap<string, never> = new Map<string, never>()

const markName = (computationId: string, streamId: string): string => `source/${computationId}/${streamId}`

/** A source computation: it reads partitions, gives rows their event time, and is where watermarks start. */
export class SourceStage<E> implements CommitParticipant {
  readonly pendingBytes = 0
  readonly worker: HandlerRunner<E>
  readonly cursors: ReadonlyArray<PartitionCursor>
  rowsRead = 0
  /** Set if it gives reference data: the inboxes that its rows pass through. */
  referencePath: ReadonlyArray<Inbox> | undefined
  readonly #states: States
  readonly #options: SourceOptions
  readonly #numbers: Series
  /** By stream: the partitions that were read before, and that the source does not have now. */
  readonly #absent = new Map<string, Mark>()
  /** The streams whose watermark is the source's own. */
  readonly #trusted = new Set<string>()

  private constructor(
    worker: HandlerRunner<E>,
    states: States,
    cursors: ReadonlyArray<PartitionCursor>,
    options: SourceOptions,
  ) {
    this.worker = worker
    this.#states = states
    this.cursors = cursors
    this.#options = options
    this.#numbers = seriesOf(options.assignment)
  }

  static open<E>(
    checkpoints: CheckpointStore,
    worker: HandlerRunner<E>,
    states: States,
    sources: ReadonlyMap<string, Source.Source>,
    options: SourceOptions,
  ): Effect.Effect<SourceStage<E>, InputError, Scope.Scope> {
    return Effect.gen(function* () {
      const { id, inputs } = worker.step
      const cursors: Array<PartitionCursor> = []
      const stage = new SourceStage(worker, states, cursors, options)
      for (const [streamId, source] of sources) {
        if (source.givesWatermarks && worker.step.source!.usesSourceWatermark) {
          stage.#trusted.add(streamId)
        }
        const marks = new Map(checkpoints.claim<Mark>(markName(id, streamId)))
        const positions = new Map([...marks].map(([partitionId, mark]) => [partitionId, mark.position]))
        // A partition that is added after the end is growth too.
        const closed = marks.size > 0 && [...marks.values()].every((mark) => mark.closed)
        const schema = inputs.get(streamId)!
        const settings = { schema, positions, leaveOpen: options.leaveOpen, passesBadRows: worker.setsRowsAside }
        for (const partition of yield* source.open({ ...settings, shard: options.assignment?.shard })) {
          const cursor = new PartitionCursor(streamId, partition, marks.get(partition.id), closed)
          yield* cursor.remind()
          if (cursor.closed) yield* cursor.refuseGrowth()
          cursors.push(cursor)
          marks.delete(partition.id)
        }
        stage.#absent.set(streamId, [...marks])
      }
      return stage
    })
  }

  read(cursor: PartitionCursor): Effect.Effect<Source.Chunk, InputError> {
    const { batchRows: rows, batchBytes: bytes } = this.worker.step
    return cursor.partition.read({ rows, bytes })
  }

  // With `Effect.gen` on each call, V8 would keep every batch until its next full collection.
  readonly handle = Effect.fnUntraced(
    { self: this },
    function* (
      cursor: PartitionCursor,
      chunk: Source.Chunk,
      nowMillis: number,
    ): Effect.fn.Return<void, HandlerError<E> | InputError | StoreError> {
      const keys = Plan.keysOf(this.worker.step)
      const now = Math.floor(nowMillis / 1000)
      const { assignment } = this.#options
      // Partitions of two shards may have one id, and must not have one state.
      const partition = `${cursor.streamId}/${cursor.partition.id}${assignment === undefined ? "" : `@${assignment.shard}`}`
      const key = keys.fromPlain(keys.plainSchema.columns.map(() => partition))
      const numbers = this.#numbers
      const messages = chunk.rows.map((row, index) => {
        const written = Math.floor((chunk.systemMillis?.[index] ?? now * 1000) / 1000) as UnixTime.UnixTime
        const eventTime = Math.floor((chunk.eventMillis?.[index] ?? written * 1000) / 1000) as UnixTime.UnixTime
        return new Envelope(cursor.streamId, row, key, eventTime, written, (numbers.last += numbers.step), chunk, index)
      })
      const { badRows = [] } = chunk
      for (const row of badRows) {
        if (this.worker.box.addBadRow(this.worker.step, { streamId: cursor.streamId, key }, row)) continue
        return yield* new InputError({ message: `${row.place}: ${row.reason} It is too large for a dead letter.` })
      }
      yield* this.run({ messages }, nowMillis)
      const before = this.#watermarkOf(cursor)
      cursor.advance(chunk, this.worker.latestEventTime, nowMillis, this.#options.leaveOpen)
      if (this.#watermarkOf(cursor) > before) cursor.movedAt = nowMillis
      this.rowsRead += messages.length + badRows.length
    },
  )

  /** Sends rows on. It moves no position and no watermark. */
  readonly run = Effect.fnUntraced(
    { self: this },
    function* (
      { messages }: Pick<Inputs, "messages">,
      nowMillis: number,
    ): Effect.fn.Return<void, HandlerError<E> | InputError | StoreError> {
      const request: Batch.Request = {
        messages,
        timers: [],
        states: this.#states.loaded,
        eventWatermarks: NONE,
        systemWatermarks: NONE,
      }
      this.worker.latestAllowed = nowMillis / 1000 + this.#options.futureSeconds
      yield* this.#states.load([messages], nowMillis)
      this.#states.apply(yield* this.worker.run(request, undefined))
    },
  )

  get #bound(): number {
    return Math.floor(this.worker.step.source!.latenessMillis / 1000)
  }

  #watermarkOf(cursor: PartitionCursor): number {
    return cursor.watermark(this.#bound, this.#trusted.has(cursor.streamId))
  }

  /** Each partition with its own watermark, for the status. */
  standings(nowMillis: number): Array<{ cursor: PartitionCursor; watermark: number; isIdle: boolean }> {
    const idle = new Set(this.#idlePartitions(nowMillis))
    return this.cursors.map((cursor) => ({ cursor, watermark: this.#watermarkOf(cursor), isIdle: idle.has(cursor) }))
  }

  /** Gives whether a watermark has moved. */
  advanceWatermarks(nowMillis: number): boolean {
    const now = Math.floor(nowMillis / 1000)
    const idle = this.#idlePartitions(nowMillis)
    const bound = this.#bound
    let moved = false
    for (const { channel, parents } of this.worker.outputs.values()) {
      let watermark = now
      let systemWatermark = now
      for (const cursor of this.cursors) {
        if (cursor.closed || !parents.includes(cursor.streamId)) continue
        const { lastWritten, status } = cursor
        const asked = Math.floor(cursor.lastAsked / 1000)
        const own = cursor.watermark(bound, this.#trusted.has(cursor.streamId))
        watermark = Math.min(watermark, idle.includes(cursor) ? Math.max(asked - bound, own) : own)
        systemWatermark = Math.min(systemWatermark, status === "waiting" ? asked : lastWritten)
      }
      if (channel.advance(watermark, systemWatermark)) moved = true
    }
    return moved
  }

  /** Whether the partition holds the watermark back only because it is silent. */
  isIdle(cursor: PartitionCursor, nowMillis: number): boolean {
    return this.#idlePartitions(nowMillis).includes(cursor)
  }

  flush(draft: CommitDraft): void {
    for (const cursor of this.cursors) cursor.announce(draft)
    for (const streamId of new Set(this.cursors.map((cursor) => cursor.streamId))) {
      const own = this.cursors.filter((cursor) => cursor.streamId === streamId)
      const closed = own.every((cursor) => cursor.closed)
      // A partition has no mark until it is read, and beside closed ones alone the next run would take it for growth.
      const allKnown = own.every((cursor) => cursor.closed || cursor.mark !== undefined)
      const mark: Mark = [
        ...own.flatMap(({ partition, mark }) =>
          mark === undefined ? [] : [[partition.id, { ...mark, closed: mark.closed && allKnown }] as const],
        ),
        ...this.#absent.get(streamId)!.map(([id, mark]) => [id, { ...mark, closed }] as const),
      ]
      draft.marks.set(markName(this.worker.step.id, streamId), mark)
    }
  }

  /** Those that `idle_partitions` allows to be passed over, the furthest behind first. */
  #idlePartitions(nowMillis: number): ReadonlyArray<PartitionCursor> {
    const allowed = this.worker.step.source!.idle
    if (allowed === undefined) return []
    const since = ({ lastAsked }: PartitionCursor): number => Math.min(nowMillis, lastAsked) - allowed.afterMillis
    return this.cursors
      .filter((cursor) => cursor.status === "waiting" && (cursor.waitingSince ?? Infinity) <= since(cursor))
      .sort((left, right) => left.latest - right.latest)
      .slice(0, Math.floor(allowed.maxRatio * this.cursors.length))
  }
}
