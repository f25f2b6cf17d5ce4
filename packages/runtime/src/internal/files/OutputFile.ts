// An output file whose content is known up to `length`. Bytes are only ever written at their own offset, so writing
// them again does no harm.
import { Buffer } from "node:buffer"
import * as Fs from "node:fs"
import { dirname, resolve } from "node:path"
import { promisify } from "node:util"
import type { Cell, TableSchema } from "@weir/core"
import { ByteString } from "@weir/yson"
import type { Encoder, Format } from "../formats/Format.ts"
import { outputFormatOf } from "./extensions.ts"
import {
  checksum,
  fail,
  isSameFile,
  lastBytes,
  onFile,
  type OpenFile,
  readAt,
  requireRegular,
  statIfThere,
  withFileName,
} from "./io.ts"
import type { Written } from "./positions.ts"

const TAIL_BYTES = 4096

/** A power loss can leave a file padded with zeros to the end of a block of the file system. */
const MAX_PADDING = 64 * 1024

/** Text is turned into bytes in pieces of about this length, while it is young and cheap to collect. */
const PIECE_LENGTH = 64 * 1024

const NOTHING = Buffer.alloc(0)

const [writev, fdatasync] = [promisify(Fs.writev), promisify(Fs.fdatasync)]

const toBytes = (text: string): Buffer =>
  text.isWellFormed() ? Buffer.from(text) : Buffer.from(ByteString.toBytes(text))

/** Whether `found` is what a crash can leave of writing `meant`: each byte is right, or still zero. */
const isPartOf = (found: Buffer, meant: Buffer): boolean =>
  found.equals(meant.subarray(0, found.length)) || found.every((byte, index) => byte === 0 || byte === meant[index])

const syncFolder = (path: string): void => {
  // Windows cannot open a folder, and has no need to.
  if (process.platform === "win32") return
  const fd = Fs.openSync(dirname(Fs.realpathSync(path)), "r")
  try {
    Fs.fsyncSync(fd)
  } finally {
    Fs.closeSync(fd)
  }
}

export class OutputFile {
  /** As the user gave it. */
  readonly name: string
  readonly path: string
  readonly format: Format
  readonly header: Buffer
  private readonly encoder: Encoder
  private readonly open: OpenFile
  private fd: number | undefined
  private length = 0
  private tail: Buffer = NOTHING

  /** Neither makes nor changes the file. */
  constructor(name: string, schema: TableSchema.TableSchema, open: OpenFile) {
    this.name = name
    this.path = resolve(name)
    this.format = outputFormatOf(name)
    this.encoder = this.format.encoder(schema)
    this.header = toBytes(this.encoder.header)
    this.open = open
    const stats = this.io(() => statIfThere(this.path))
    if (stats !== undefined) requireRegular(name, stats)
    if (stats !== undefined) this.fd = this.io(() => open(this.path, Fs.constants.O_RDWR))
  }

  get exists(): boolean {
    return this.fd !== undefined
  }

  get size(): number {
    return this.fd === undefined ? 0 : Fs.fstatSync(this.fd).size
  }

  get written(): Written {
    return { path: this.path, length: this.length, tail: [this.tail.length, checksum(this.tail)] }
  }

  is(stats: Fs.BigIntStats): boolean {
    return this.fd !== undefined && isSameFile(stats, Fs.fstatSync(this.fd, { bigint: true }))
  }

  encode(rows: ReadonlyArray<Cell.Row>): Buffer {
    const { encode } = this.encoder
    const pieces: Array<Buffer> = []
    let text = ""
    for (const row of rows) {
      text += encode(row)
      if (text.length < PIECE_LENGTH) continue
      pieces.push(toBytes(text))
      text = ""
    }
    pieces.push(toBytes(text))
    return pieces.length === 1 ? pieces[0] : Buffer.concat(pieces)
  }

  /** Whether the file still has the bytes that came last in `written`. */
  holds({ length, tail: [tailLength, crc] }: Written): boolean {
    return this.size >= length && checksum(this.read(length - tailLength, tailLength)) === crc
  }

  get hasHeader(): boolean {
    return this.read(0, this.header.length).equals(this.header)
  }

  /** Whether all that lies after `offset` can have come from writing `bytes` there. */
  endsInPartOf(offset: number, bytes: Buffer): boolean {
    const extra = this.size - offset
    return extra <= (bytes.length > 0 ? bytes.length + MAX_PADDING : 0) && isPartOf(this.read(offset, extra), bytes)
  }

  /** Makes the file end with `bytes` at `offset`, where `endsInPartOf` holds. */
  complete(offset: number, bytes: Buffer): void {
    if (this.fd === undefined && this.io(() => statIfThere(dirname(this.path))) === undefined) {
      fail(`Cannot write ${this.name}: the folder ${dirname(this.path)} does not exist`)
    }
    this.io(() => {
      const fd = (this.fd ??= this.open(this.path, Fs.constants.O_RDWR | Fs.constants.O_CREAT))
      const end = offset + bytes.length
      if (this.size > end && isPartOf(this.read(end, this.size - end), NOTHING)) Fs.ftruncateSync(fd, end)
      this.length = offset
      this.tail = this.read(Math.max(0, offset - TAIL_BYTES), Math.min(offset, TAIL_BYTES))
      this.write(fd, bytes, this.read(offset, bytes.length))
      syncFolder(this.path)
    })
  }

  /** Adds the pieces durably, after `complete`. Node's thread pool does the writing, so that the engine can go on. */
  async append(pieces: ReadonlyArray<Uint8Array>): Promise<void> {
    const size = pieces.reduce((sum, piece) => sum + piece.length, 0)
    if (size === 0) return
    try {
      const fd = this.fd!
      const now = statIfThere(this.path)
      const isInPlace = now !== undefined && this.is(now)
      const fits = isInPlace && (now.size === BigInt(this.length) || this.startsWithPartOf(pieces, size))
      if (!fits) {
        fail(
          `${this.name} was ${isInPlace ? "changed by something else" : "moved or removed"} during the run. ` +
            "The rows that were not written are kept in the store, for the next run",
        )
      }
      for (let done = 0; done < size;) {
        const rest = done === 0 ? pieces : [Buffer.concat(pieces).subarray(done)]
        done += (await writev(fd, rest, this.length + done)).bytesWritten
      }
      await fdatasync(fd)
    } catch (error) {
      throw withFileName("write", this.name, error)
    }
    this.length += size
    for (const piece of pieces) this.tail = lastBytes(this.tail, piece, TAIL_BYTES)
  }

  /** Whether what lies after the known content can have come from another run that writes the same rows. */
  private startsWithPartOf(pieces: ReadonlyArray<Uint8Array>, size: number): boolean {
    return this.size > this.length && isPartOf(this.read(this.length, size), Buffer.concat(pieces))
  }

  /** Syncs even when the bytes are `found` in place, since whoever wrote them may not have got that far. */
  private write(fd: number, bytes: Buffer, found: Buffer): void {
    let done = found.equals(bytes.subarray(0, found.length)) ? found.length : 0
    while (done < bytes.length) done += Fs.writeSync(fd, bytes, done, bytes.length - done, this.length + done)
    Fs.fdatasyncSync(fd)
    this.length += bytes.length
    this.tail = lastBytes(this.tail, bytes, TAIL_BYTES)
  }

  private read(offset: number, length: number): Buffer {
    const { fd } = this
    return fd === undefined ? NOTHING : this.io(() => readAt(fd, offset, length))
  }

  private io<A>(run: () => A): A {
    return onFile("write", this.name, run)
  }
}
