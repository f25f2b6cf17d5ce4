import { type Cell, Key, type TableSchema, type UnixTime } from "@weir/core"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { Envelope } from "./Envelope.ts"
import { decoding, type CommitDraft, type CommitParticipant, type CheckpointStore } from "../commit/CheckpointStore.ts"
import { pageFromText, pageToText } from "../commit/rowText.ts"

interface Mark {
  readonly watermark: number
  /** The number of the last message that was handled. */
  readonly handled: number
}

type Meta = ReadonlyArray<readonly [number: number, eventTime: UnixTime.UnixTime, systemTime: UnixTime.UnixTime]>

/** Messages that arrived while the stream's watermark was `watermark`. */
interface Run {
  readonly watermark: number
  /** The stream's system watermark when the first of them arrived. */
  readonly systemWatermark: number
  readonly messages: Array<Envelope>
}

export interface InboxOptions {
  readonly name: string
  readonly streamId: string
  readonly schema: TableSchema.TableSchema
  readonly keys: Key.Layout
  /** With this many messages waiting, whatever feeds the stream pauses. */
  readonly capacity: number
  /** A message that this turns away is not put in. */
  readonly admits?: ((message: Envelope) => boolean) | undefined
}

/**
 * The messages of one stream that wait for one computation. Its watermark covers only what has been taken out, so a
 * batch never makes its own messages late. Messages are stored only if a commit finds them still waiting.
 */
export class Inbox implements CommitParticipant {
  readonly streamId: string
  readonly keyOf: (row: Cell.Row) => Key.Key
  readonly pendingBytes = 0
  size = 0
  /** How many were taken out since the tally last looked. */
  delivered = 0
  /** The watermark of the stream itself, which covers all that has been put in. */
  streamWatermark = 0
  readonly #options: InboxOptions
  readonly #runs: Array<Run> = []
  /** How many messages of the first run have been taken. */
  #taken = 0
  #watermark: number
  #handled: number
  #lastStored = 0

  private constructor(options: InboxOptions, mark: Mark | undefined) {
    this.streamId = options.streamId
    this.keyOf = Key.extractor(options.keys, options.schema)
    this.#options = options
    this.#watermark = mark?.watermark ?? 0
    this.#handled = mark?.handled ?? 0
  }

  static open(checkpoints: CheckpointStore, options: InboxOptions): Effect.Effect<Inbox, StoreError> {
    const inbox = new Inbox(options, checkpoints.claim<Mark>(options.name))
    return Effect.flatMap(checkpoints.readLog(options.name, inbox.#handled), (pages) =>
      decoding(() => {
        for (const page of pages) inbox.#restore(page)
        return inbox
      }),
    )
  }

  get isFull(): boolean {
    return this.size >= this.#options.capacity
  }

  get watermark(): number {
    return (this.#watermark = Math.max(this.#watermark, this.#runs[0]?.watermark ?? this.streamWatermark))
  }

  /** No waiting message was written before this. Unset if none waits. */
  get systemWatermark(): number | undefined {
    return this.#runs[0]?.systemWatermark
  }

  get first(): Envelope | undefined {
    return this.#runs[0]?.messages[this.#taken]
  }

  push(message: Envelope, systemWatermark = 0): void {
    if (this.#options.admits?.(message) === false) return
    const last = this.#runs[this.#runs.length - 1]
    // A run that is being read gets no more, or it might never end and be freed.
    if (last?.watermark === this.streamWatermark && (this.#taken === 0 || this.#runs.length > 1))
      last.messages.push(message)
    else this.#runs.push({ watermark: this.streamWatermark, systemWatermark, messages: [message] })
    this.size++
  }

  /** Removes the first message. There must be one. */
  shift(): Envelope {
    const { messages } = this.#runs[0]
    const message = messages[this.#taken++]
    if (this.#taken === messages.length) {
      this.#runs.shift()
      this.#taken = 0
    }
    this.size--
    this.delivered++
    this.#handled = message.number
    return message
  }

  flush(draft: CommitDraft): void {
    const { name, schema } = this.#options
    const after = Math.max(this.#handled, this.#lastStored)
    const fresh = this.#runs.flatMap((run) => run.messages.filter((message) => message.number > after))
    const append: Array<Store.Page> = []
    if (fresh.length > 0) {
      const meta: Meta = fresh.map(({ number, eventTime, systemTime }) => [number, eventTime, systemTime])
      const rows = fresh.map((message) => message.row)
      append.push({ last: fresh[fresh.length - 1].number, messages: pageToText(schema, rows, meta) })
    }
    if (append.length > 0 || this.#lastStored > 0) draft.logs.set(name, { trimThrough: this.#handled, append })
    this.#lastStored = append[0]?.last ?? (this.#lastStored > this.#handled ? this.#lastStored : 0)
    draft.lazyMarks.set(name, { watermark: this.watermark, handled: this.#handled } satisfies Mark)
  }

  #restore(page: Store.Page): void {
    const { rows, meta } = pageFromText<Meta>(this.streamId, this.#options.schema, page.messages)
    meta.forEach(([number, eventTime, systemTime], index) => {
      if (number <= this.#handled) return
      const row = rows[index]
      this.push(new Envelope(this.streamId, row, this.keyOf(row), eventTime, systemTime, number, undefined, 0))
    })
    this.#lastStored = page.last
  }
}
