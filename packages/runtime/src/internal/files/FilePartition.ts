// Serves the rows of a partition's files in chunks of any size.
import type { Cell } from "@weir/core"
import type { Chunk } from "../../Source.ts"
import { FileReader, type Page, type ReaderOptions } from "./FileReader.ts"
import { FileProblem } from "./io.ts"
import type { Plan } from "./matching.ts"
import { encodePosition, type Progress, unread } from "./positions.ts"

/** The rows of `page` from `from` on, which begin at `index` in their chunk. */
interface Span {
  readonly name: string
  readonly lines: Page["lines"]
  readonly from: number
  readonly index: number
}

class FileChunk implements Chunk {
  readonly rows: ReadonlyArray<Cell.Row>
  readonly status: Chunk["status"]
  private readonly spans: ReadonlyArray<Span>
  private readonly files: () => ReadonlyArray<Progress>

  constructor(rows: FileChunk["rows"], status: Chunk["status"], spans: FileChunk["spans"], files: FileChunk["files"]) {
    this.rows = rows
    this.status = status
    this.spans = spans
    this.files = files
  }

  get position(): string {
    return encodePosition(this.files())
  }

  readonly locate = (index: number): string => {
    const span = this.spans.findLast((each) => each.index <= index)
    return span === undefined
      ? "the end of the input"
      : `${span.name}, line ${span.lines[span.from + index - span.index]}`
  }
}

const withProgress = (files: ReadonlyArray<Progress>, slot: number, progress: Progress): ReadonlyArray<Progress> =>
  files.toSpliced(slot, 1, progress)

export class FilePartition {
  private readonly options: ReaderOptions
  private readonly queue: Array<Plan["queue"][number]>
  /** The files as they stood before the one at the head of the queue was begun. */
  private files: ReadonlyArray<Progress>
  /** The files as they stand after the last row that was given. */
  private mark: () => ReadonlyArray<Progress>
  private reader: FileReader | undefined
  private page: Page | undefined
  private taken = 0
  private failure: FileProblem | undefined

  constructor({ files, queue }: Plan, options: ReaderOptions) {
    this.options = options
    this.queue = [...queue]
    this.files = files
    this.mark = () => files
  }

  /** Throws a `FileProblem`. */
  read(limit: { readonly rows: number; readonly bytes: number }): Chunk {
    const rows: Array<Cell.Row> = []
    const spans: Array<Span> = []
    let room = limit.bytes
    // Looking ahead after the last row lets `end` come with it.
    for (let page = this.fill(); page !== undefined; page = this.fill()) {
      if (rows.length >= limit.rows || (room <= 0 && rows.length > 0)) break
      const from = this.taken
      const rowBytes = page.bytes / page.rows.length
      const count = Math.min(page.rows.length - from, limit.rows - rows.length, Math.max(1, Math.ceil(room / rowBytes)))
      spans.push({ name: page.file.name, lines: page.lines, from, index: rows.length })
      for (let index = from; index < from + count; index++) rows.push(page.rows[index])
      room -= count * rowBytes
      this.taken += count
      const { files } = this
      const { slot } = this.queue[0]
      const { progressAfter } = page
      this.mark = () => withProgress(files, slot, progressAfter(from + count - 1))
    }
    if (this.failure !== undefined && rows.length === 0) throw this.failure
    return new FileChunk(rows, this.queue.length === 0 ? "end" : "more", spans, this.mark)
  }

  /** The page that holds the next row. There is none at the end, or when that row is bad. */
  private fill(): Page | undefined {
    if (this.page !== undefined && this.taken < this.page.rows.length) return this.page
    this.page = undefined
    this.taken = 0
    while (this.page === undefined && this.queue.length > 0 && this.failure === undefined) {
      const { file, slot, followedBy } = this.queue[0]
      try {
        // Nothing more is written to a file once it has a successor.
        const leaveOpen = this.options.leaveOpen && followedBy === undefined
        this.reader ??= new FileReader(file, this.files[slot] ?? unread(file.path), { ...this.options, leaveOpen })
        this.page = this.reader.next()
        if (this.page === undefined) this.finishFile(slot, this.reader.finalProgress)
      } catch (error) {
        if (!(error instanceof FileProblem)) throw error
        const advice = ` (the rest of this file comes before ${followedBy}: mend it, or move it away to skip it)`
        this.failure = followedBy === undefined ? error : new FileProblem(error.message + advice)
      }
    }
    return this.page
  }

  private finishFile(slot: number, progress: Progress): void {
    const files = withProgress(this.files, slot, progress)
    this.files = files
    this.mark = () => files
    this.reader = undefined
    this.queue.shift()
  }
}
