import type { Cell } from "@weir/core"
import { cellCount, equalsRow, Memory, skipRow, unpackRow } from "./rows.ts"

/** One block of a `RowLog`. */
export class Segment extends Memory {
  /** Counts up from the log's first segment. */
  declare readonly number: number
  declare end: number

  constructor(number: number, source: number | Uint8Array) {
    super(source)
    this.number = number
    this.end = 0
  }
}

export const DROPPED = 0
export const CLEAN = 1
/** Clean, and read since eviction last skipped it. */
export const USED = 2
export const DIRTY = 3
export type Status = typeof DROPPED | typeof CLEAN | typeof USED | typeof DIRTY

const HASH_AT = 4
const STATUS_AT = 8
export const HEAD_BYTES = 9

/**
 * A view of one key's place in a segment: its size, hash code and status, and then the key, the row that this one
 * replaces, and the row. An absent row has zero cells. Only a dirty entry's row is ever written over.
 */
export class Entry {
  declare readonly segment: Segment
  declare readonly at: number

  constructor(segment: Segment, at: number) {
    this.segment = segment
    this.at = at
  }

  writeHead(size: number, hashCode: number, status: Status): void {
    this.segment.view.setInt32(this.at, size, true)
    this.segment.view.setInt32(this.at + HASH_AT, hashCode, true)
    this.status = status
  }

  get size(): number {
    return this.segment.view.getInt32(this.at, true)
  }

  get hashCode(): number {
    return this.segment.view.getInt32(this.at + HASH_AT, true)
  }

  get status(): Status {
    return this.segment.bytes[this.at + STATUS_AT] as Status
  }

  set status(status: Status) {
    this.segment.bytes[this.at + STATUS_AT] = status
  }

  get replacedAt(): number {
    return skipRow(this.segment, this.at + HEAD_BYTES)
  }

  get rowAt(): number {
    return skipRow(this.segment, this.replacedAt)
  }

  get plainKey(): Cell.Row {
    return unpackRow(this.segment, this.at + HEAD_BYTES)
  }

  hasKey(plain: Cell.Row): boolean {
    return equalsRow(this.segment, this.at + HEAD_BYTES, plain)
  }

  get hasRow(): boolean {
    return cellCount(this.segment, this.rowAt) > 0
  }

  get replacesRow(): boolean {
    return cellCount(this.segment, this.replacedAt) > 0
  }

  get isChange(): boolean {
    const { bytes } = this.segment
    const { replacedAt } = this
    const size = skipRow(this.segment, replacedAt) - replacedAt
    for (let at = replacedAt; at < replacedAt + size; at++) if (bytes[at] !== bytes[at + size]) return true
    return false
  }

  rowFrom(at: number): Cell.Row | null {
    return cellCount(this.segment, at) === 0 ? null : unpackRow(this.segment, at)
  }
}
