// Reads one file from a stored place to its end, a block at a time.
import { Buffer } from "node:buffer"
import type { TableSchema } from "@weir/core"
import { type Block, BLOCK_BYTES, type Decoded, type Decoder, LF, MOST_ROW_BYTES, type Place } from "./Format.ts"
import type { InputFile } from "./InputFile.ts"
import { checksum, fail, lastBytes, type Notes } from "./io.ts"
import { type Progress, unread } from "./positions.ts"

const BOM = Buffer.from([0xef, 0xbb, 0xbf])

/** So many bytes before each block are read again, which shows a file that was rewritten in place. */
const OVERLAP_BYTES = 256

/** The rows of one block. It never changes, so a position can be worked out from it at any later time. */
export interface Page {
  readonly file: InputFile
  readonly rows: Decoded["rows"]
  readonly lines: Decoded["lines"]
  readonly bytes: number
  readonly progressAfter: (index: number) => Progress
}

interface Cursor extends Place {
  readonly crc: number
  /** The bytes just before `offset`. */
  readonly before: Buffer
}

interface Step {
  readonly decoded: Decoded
  /** The bytes from the cursor on. */
  readonly bytes: Buffer
  /** How many of them the decoder was not shown. */
  readonly skipped: number
}

const START: Cursor = { offset: 0, line: 1, crc: 0, before: Buffer.alloc(0) }

const advance = (cursor: Cursor, { bytes, skipped }: Step, place: Place): Cursor => {
  const consumed = bytes.subarray(0, skipped + place.offset)
  return {
    offset: cursor.offset + consumed.length,
    line: place.line,
    crc: checksum(consumed, cursor.crc),
    before: lastBytes(cursor.before, consumed, OVERLAP_BYTES),
  }
}

export interface ReaderOptions {
  readonly schema: TableSchema.TableSchema
  readonly leaveOpen: boolean
  readonly notes: Notes
}

export class FileReader {
  private readonly file: InputFile
  private readonly options: ReaderOptions
  private readonly decoder: Decoder
  private cursor: Cursor
  private hasRows: boolean
  private end: number | undefined

  constructor(file: InputFile, { offset, line, crc }: Progress, options: ReaderOptions) {
    this.file = file
    this.options = options
    this.decoder = file.format.decoder(options.schema, (message) => options.notes.warn(`${file.name}: ${message}`))
    const overlap = Math.min(offset, OVERLAP_BYTES)
    this.cursor = { offset, line, crc, before: file.read(offset - overlap, overlap) }
    if (this.cursor.before.length < overlap) this.failChanged()
    this.hasRows = offset > 0
    for (let cursor = START; this.decoder.needsHeader && cursor.offset < offset;) {
      const step = this.decodeAt(cursor)
      if (step.decoded.next.offset === 0) this.failChanged()
      cursor = advance(cursor, step, step.decoded.next)
    }
  }

  /** Where the file stands once `next` has given nothing. */
  get finalProgress(): Progress {
    const { offset, line, crc } = this.cursor
    return { ...(this.hasRows ? this.file.progress(offset, line, crc) : unread(this.file.path)), end: this.end }
  }

  /** The next rows, or nothing at the end. Throws a `FileProblem` when the next row is bad. */
  next(): Page | undefined {
    const { file } = this
    while (true) {
      const { cursor } = this
      const step = this.decodeAt(cursor)
      const { rows, lines, after, next } = step.decoded
      if (next.offset === 0) return this.finish(step)
      this.cursor = advance(cursor, step, next)
      if (rows.length === 0) continue
      this.hasRows = true
      const progressAfter = (index: number): Progress => {
        const { offset, line, crc } = advance(cursor, step, after(index))
        return file.progress(offset, line, crc)
      }
      return { file, rows, lines, bytes: next.offset, progressAfter }
    }
  }

  private finish({ decoded, bytes }: Step): undefined {
    if (this.file.isReplaced) this.failChanged()
    if (decoded.unfinished) {
      this.options.notes.info(
        `${this.file.name}: the last row has no end yet and may be half written, so it is left for a later run`,
      )
    } else {
      this.end = this.cursor.offset + bytes.length
    }
    return undefined
  }

  /** Decodes the block at `cursor`, which grows until some of it is consumed or the file ends. */
  private decodeAt({ offset, line, before }: Cursor): Step {
    for (let size = BLOCK_BYTES; ; size = Math.min(4 * size, MOST_ROW_BYTES + BLOCK_BYTES)) {
      const read = this.file.read(offset - before.length, before.length + size)
      if (!read.subarray(0, before.length).equals(before)) this.failChanged()
      const bytes = read.subarray(before.length)
      const skipped = offset === 0 && bytes.subarray(0, BOM.length).equals(BOM) ? BOM.length : 0
      const isAtEnd = bytes.length < size

      if (isAtEnd && offset + bytes.length < this.file.size) this.failChanged()
      const block: Block = {
        bytes: bytes.subarray(skipped),
        line,
        follows: offset === 0 ? "nothing" : before.at(-1) === LF ? "newline" : "text",
        until: !isAtEnd ? "more" : this.options.leaveOpen ? "open" : "end",
      }
      const decoded = this.decoder.decode(block)
      const { failure, next } = decoded
      if (failure !== undefined && decoded.rows.length === 0) {
        fail(`${this.file.name}, line ${failure.line}: ${failure.reason}`)
      }
      if ((next.offset === 0 ? bytes.length : next.offset) > MOST_ROW_BYTES + "\r\n".length) {
        fail(
          `${this.file.name}, line ${line}: the row is longer than 64 MiB. Is a newline missing, or a quote left open?`,
        )
      }
      if (next.offset > 0 || isAtEnd) return { decoded, bytes, skipped }
    }
  }

  private failChanged(): never {
    return fail(
      `${this.file.name} was replaced or shortened while it was being read. Rows may only be appended to an input ` +
        "file. Run again to go on, if it still begins with what was read",
    )
  }
}
