import type { Cell, TableSchema } from "@weir/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import { type OutputError, StoreError } from "../../Errors.ts"
import type * as Sink from "../../Sink.ts"
import type * as Store from "../../Store.ts"
import {
  decoding,
  type CommitDraft,
  type CommitParticipant,
  type CheckpointStore,
  retrying,
} from "../commit/CheckpointStore.ts"
import { rowBytes } from "../commit/rowBytes.ts"
import { pageFromText, pageToText } from "../commit/rowText.ts"

interface Mark {
  /** How many rows the sink had published, for good, at `position`. */
  readonly published: number
  readonly position: string
}

/** Some rows, as the log and as the sink take them. */
interface Parcel {
  readonly count: number
  readonly text: string
  readonly content: ReadonlyArray<Cell.Row> | Uint8Array
}

/** Few, so that rows are written out while they are young and cheap to collect. */
const ROWS_PER_PAGE = 1000

/** The mark and the log are read one after the other, and a run that has taken over may trim the log in between. */
const gapIn = Effect.fnUntraced(function* (
  { store, lease }: CheckpointStore,
  name: string,
  stored: Mark | undefined,
): Effect.fn.Return<never, StoreError> {
  const { marks } = yield* retrying(store.readCheckpoint(lease))
  return yield* marks.get(name) === JSON.stringify(stored)
    ? new StoreError({ reason: "Invalid", message: `${store.name} is damaged: rows are missing from the log ${name}.` })
    : new StoreError({ reason: "Fenced", message: `Another run has taken over the pipeline "${lease.pipeline}".` })
})

/** A stream's rows on their way to a sink: committed first, published next, and trimmed by the commit after that. */
export class Outbox implements CommitParticipant {
  pendingBytes = 0
  readonly #name: string
  readonly #schema: TableSchema.TableSchema
  readonly #writer: Sink.Writer
  #mark: Mark
  #trimmed: number
  #rows: Array<Cell.Row> = []
  #uncommitted: Array<Parcel> = []
  #unpublished: ReadonlyArray<Parcel> = []

  private constructor(name: string, schema: TableSchema.TableSchema, writer: Sink.Writer, mark: Mark, trimmed: number) {
    this.#name = name
    this.#schema = schema
    this.#writer = writer
    this.#mark = mark
    this.#trimmed = trimmed
  }

  static readonly open: (
    checkpoints: CheckpointStore,
    name: string,
    streamId: string,
    schema: TableSchema.TableSchema,
    sink: Sink.Sink,
  ) => Effect.Effect<Outbox, StoreError | OutputError, Scope.Scope> = Effect.fnUntraced(
    function* (checkpoints, name, streamId, schema, sink) {
      const stored = checkpoints.claim<Mark>(name)
      const published = stored?.published ?? 0
      const pages = yield* checkpoints.readLog(name, published)
      const rows = yield* decoding(() => pages.flatMap((page) => pageFromText(streamId, schema, page.messages).rows))
      if ((pages.at(-1)?.last ?? published) !== published + rows.length) return yield* gapIn(checkpoints, name, stored)
      const { writer, position } = yield* sink.open({
        schema,
        position: Option.fromUndefinedOr(stored?.position),
        pending: { first: published + 1, rows },
      })
      return new Outbox(name, schema, writer, { published: published + rows.length, position }, published)
    },
  )

  push(row: Cell.Row): void {
    this.pendingBytes += rowBytes(row)
    if (this.#rows.push(row) === ROWS_PER_PAGE) this.#pack()
  }

  flush(draft: CommitDraft): void {
    this.#pack()
    const { published } = this.#mark
    let last = published
    const append = this.#uncommitted.map(({ count, text }): Store.Page => ({ last: (last += count), messages: text }))
    if (append.length > 0 || published > this.#trimmed) draft.logs.set(this.#name, { trimThrough: published, append })
    draft.marks.set(this.#name, this.#mark)
    this.#trimmed = published
    this.#unpublished = this.#uncommitted
    this.#uncommitted = []
    this.pendingBytes = 0
  }

  /** After each commit, and before the next `flush`. */
  publish(): Effect.Effect<void, OutputError> {
    const parcels = this.#unpublished
    if (parcels.length === 0) return Effect.void
    const { published } = this.#mark
    const contents = parcels.map(({ content }) => content)
    const publishing =
      this.#writer.asBytes?.publish(contents as Array<Uint8Array>) ??
      this.#writer.publish({ first: published + 1, rows: (contents as Array<ReadonlyArray<Cell.Row>>).flat() })
    return Effect.map(publishing, (position) => {
      this.#mark = { published: parcels.reduce((sum, { count }) => sum + count, published), position }
      this.#unpublished = []
    })
  }

  #pack(): void {
    const rows = this.#rows
    if (rows.length === 0) return
    const content = this.#writer.asBytes?.encode(rows) ?? rows
    this.#uncommitted.push({ count: rows.length, text: pageToText(this.#schema, rows), content })
    this.#rows = []
  }
}
