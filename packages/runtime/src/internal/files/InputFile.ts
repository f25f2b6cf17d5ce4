import type { Buffer } from "node:buffer"
import * as Fs from "node:fs"
import { resolve } from "node:path"
import { setImmediate } from "node:timers/promises"
import type { Format } from "./Format.ts"
import { formatOf, requireReadable } from "./formats.ts"
import { checksum, isSameFile, onFile, type OpenFile, readAt, requireRegular, statIfThere } from "./io.ts"
import type { Progress } from "./positions.ts"

const HEAD_BYTES = 1024

/** A check of up to this many bytes is too cheap to skip. Longer ones go in steps of this size. */
const CHECK_BYTES = 4 * 1024 * 1024

/** A file that is open for reading, as it was when it was opened. */
export class InputFile {
  /** As the user gave it. */
  readonly name: string
  readonly path: string
  readonly format: Format
  readonly stats: Fs.BigIntStats
  readonly size: number
  private readonly fd: number
  private readonly head: Buffer
  private readonly stamp: string

  constructor(name: string, open: OpenFile) {
    this.name = name
    this.path = resolve(name)
    this.format = formatOf(name)
    const found = onFile("read", name, () => statIfThere(this.path))
    if (found !== undefined) requireRegular(name, found)
    this.fd = onFile("read", name, () => open(this.path, Fs.constants.O_RDONLY))
    this.stats = Fs.fstatSync(this.fd, { bigint: true })
    this.size = Number(this.stats.size)
    this.stamp = [this.size, this.stats.mtimeNs, this.stats.ctimeNs, this.stats.ino].join(":")
    this.head = this.read(0, HEAD_BYTES)
    requireReadable(name, this.head)
  }

  read(offset: number, length: number): Buffer {
    return onFile("read", this.name, () => readAt(this.fd, offset, length))
  }

  /** Whether its path now leads to another file. */
  get isReplaced(): boolean {
    const now = onFile("read", this.name, () => statIfThere(this.path))
    return now !== undefined && !isSameFile(now, this.stats)
  }

  progress(offset: number, line: number, crc: number): Progress {
    const head = this.head.subarray(0, offset)
    const stamp = offset > CHECK_BYTES ? this.stamp : undefined
    return { path: this.path, offset, line, crc, head: [head.length, checksum(head)], stamp }
  }

  /** Whether the file begins with the bytes that `progress` has consumed. */
  async beginsWith(progress: Progress, signal: AbortSignal): Promise<boolean> {
    if (progress.stamp === this.stamp && progress.path === this.path) return true
    if (this.size < progress.offset) return false
    if (checksum(this.head.subarray(0, progress.head[0])) !== progress.head[1]) return false
    let crc = 0
    for (let offset = 0; offset < progress.offset; offset += CHECK_BYTES) {
      if (offset > 0) await setImmediate(undefined, { signal })
      crc = checksum(this.read(offset, Math.min(CHECK_BYTES, progress.offset - offset)), crc)
    }
    return crc === progress.crc
  }
}
