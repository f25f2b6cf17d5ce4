import type { Cell, TableSchema } from "@weir/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import type { OutputError, StoreError } from "../../Errors.ts"
import type * as Sink from "../../Sink.ts"
import type * as Store from "../../Store.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import type { CommitDraft, CommitParticipant } from "../commit/CommitDraft.ts"
import { rowBytes } from "../commit/rowBytes.ts"
import { pageToText } from "../commit/rowText.ts"
import { jsonLinesEncoder, pageOfBytes, timesLine } from "./pages.ts"
import { hasOtherMark, MAX_PAGE_BYTES, MAX_PAGE_ROWS, readUnpublished, type SinkMark } from "./unpublished.ts"

/** The rows of one page, as the sink takes them. */
type Content = ReadonlyArray<Cell.Row> | Uint8Array

/** `bytes` is the memory of the page and the content, with any rows in that counted as `sizeOfRows`. */
type Encode = (
  last: number,
  rows: ReadonlyArray<Cell.Row>,
  eventMillis: ReadonlyArray<number> | undefined,
  sizeOfRows: number,
) => { readonly page: Store.Page; readonly content: Content; readonly bytes: number }

/** V8 keeps a string in one byte for each character, unless one of them needs two. */
const textBytes = (text: string): number => (/[\u0100-\uffff]/.test(text) ? 2 : 1) * text.length

const encoderFor = (schema: TableSchema.TableSchema, { asBytes }: Sink.Writer): Encode => {
  const toLines = jsonLinesEncoder(schema)
  if (asBytes?.fromJsonLines === undefined || toLines === undefined) {
    return (last, rows, eventMillis, sizeOfRows) => {
      const messages = (eventMillis ? timesLine(eventMillis) : "") + pageToText(schema, rows)
      const content = asBytes?.encode(rows, eventMillis)
      const bytes = textBytes(messages) + (content?.buffer.byteLength ?? sizeOfRows)
      return { page: { last, messages }, content: content ?? rows, bytes }
    }
  }
  return (last, rows, eventMillis) => {
    const { lines, page } = toLines(eventMillis ? timesLine(eventMillis) : "", rows)
    const content = asBytes.fromJsonLines!(lines, rows, eventMillis)
    const bytes = page.length + (content.buffer === page.buffer ? 0 : content.buffer.byteLength)
    return { page: pageOfBytes(last, page), content, bytes }
  }
}

/** A stream's rows on their way to a sink: committed first, published next, and trimmed by the commit after that. */
export class Outbox implements CommitParticipant {
  /** The memory that the rows since the last `flush` hold, or would hold when read back after a crash if that is more. */
  pendingBytes = 0
  readonly #name: string
  readonly #writer: Sink.Writer
  readonly #encode: Encode
  #mark: SinkMark
  #trimmed: number
  /** The rows that are not in a page yet, and their size. */
  #rows: Array<Cell.Row> = []
  #rowBytes = 0
  /** The event times of all rows since the last `flush`, if the sink takes them. */
  #eventMillis: Array<number> | undefined
  /** The number of the last row that is in a page. */
  #last: number
  #pages: Array<Store.Page> = []
  #uncommitted: Array<Content> = []
  #unpublished:
    | {
        readonly last: number
        readonly contents: ReadonlyArray<Content>
        readonly eventMillis: ReadonlyArray<number> | undefined
      }
    | undefined

  private constructor(
    name: string,
    schema: TableSchema.TableSchema,
    writer: Sink.Writer,
    mark: SinkMark,
    trimmed: number,
  ) {
    this.#name = name
    this.#writer = writer
    this.#encode = encoderFor(schema, writer)
    this.#eventMillis = writer.takesEventTimes ? [] : undefined
    this.#mark = mark
    this.#last = mark.published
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
      const { stored, rows, eventMillis } = yield* readUnpublished(checkpoints, name, streamId, schema)
      const published = stored?.published ?? 0
      const hasTimes = rows.length > 0 && eventMillis.length === rows.length
      let committedMark = (): SinkMark | undefined => stored
      const { writer, position } = yield* sink.open({
        schema,
        position: Option.fromUndefinedOr(stored?.position),
        pending: { first: published + 1, rows, ...(hasTimes && { eventMillis }) },
        isSuperseded: Effect.suspend(() => hasOtherMark(checkpoints, name, committedMark())),
      })
      const outbox = new Outbox(name, schema, writer, { published: published + rows.length, position }, published)
      committedMark = () => outbox.#mark
      return outbox
    },
  )

  push(row: Cell.Row, eventMillis: number): void {
    this.#eventMillis?.push(eventMillis)
    const bytes = rowBytes(row)
    this.pendingBytes += bytes
    this.#rowBytes += bytes
    if (this.#rows.push(row) === MAX_PAGE_ROWS || this.#rowBytes >= MAX_PAGE_BYTES) this.#endPage()
  }

  flush(draft: CommitDraft): void {
    this.#endPage()
    const { published } = this.#mark
    const append = this.#pages
    if (append.length > 0 || published > this.#trimmed) draft.logs.set(this.#name, { trimThrough: published, append })
    draft.marks.set(this.#name, this.#mark)
    this.#trimmed = published
    this.#unpublished =
      append.length > 0 ? { last: this.#last, contents: this.#uncommitted, eventMillis: this.#eventMillis } : undefined
    this.#eventMillis &&= []
    this.#pages = []
    this.#uncommitted = []
    this.pendingBytes = 0
  }

  /** After each commit, and before the next `flush`. */
  publish(): Effect.Effect<void, OutputError> {
    if (this.#unpublished === undefined) return Effect.void
    const { last, contents, eventMillis } = this.#unpublished
    const first = this.#mark.published + 1
    const publishing =
      this.#writer.asBytes?.publish(contents as Array<Uint8Array>) ??
      this.#writer.publish({
        first,
        rows: (contents as Array<ReadonlyArray<Cell.Row>>).flat(),
        ...(eventMillis && { eventMillis }),
      })
    return Effect.map(publishing, (position) => {
      this.#mark = { published: last, position }
      this.#unpublished = undefined
    })
  }

  #endPage(): void {
    const rows = this.#rows
    if (rows.length === 0) return
    const eventMillis = this.#eventMillis?.slice(-rows.length)
    const { page, content, bytes } = this.#encode((this.#last += rows.length), rows, eventMillis, this.#rowBytes)
    this.#pages.push(page)
    this.#uncommitted.push(content)
    this.pendingBytes += Math.max(0, bytes - this.#rowBytes)
    this.#rows = []
    this.#rowBytes = 0
  }
}
