// Finds the fields of one record of a delimited file. It works on bytes, so that offsets in the file are exact.
import type { Buffer } from "node:buffer"
import { CR, LF } from "./Format.ts"
import { MAX_FIELDS } from "./limits.ts"

export const QUOTE = 0x22
export const SPACE = 0x20

export type Outcome =
  | "record"
  /** The bytes ran out, and more may come. */
  | "unfinished"
  /** The file ends inside quotes. */
  | "unclosed"
  /** Text follows a closing quote. */
  | "trailing"
  /** It has more than `MAX_FIELDS`. */
  | "wide"

export class Splitter {
  readonly bytes: Buffer
  /** Whether nothing will ever follow `bytes`. */
  readonly isFinal: boolean
  /** Field `i` is from `starts[i]` to `ends[i]`, with its quotes. */
  readonly starts: Array<number> = []
  readonly ends: Array<number> = []
  count = 0
  /** The offset after the record and its newline. */
  next = 0
  /** The newlines in the record, with the one that ends it. */
  newlines = 0
  /** Whether spaces around a field, outside any quotes, are left out of it. */
  trims = false
  private readonly delimiter: number

  constructor(bytes: Buffer, delimiter: number, isFinal: boolean) {
    this.bytes = bytes
    this.delimiter = delimiter
    this.isFinal = isFinal
  }

  /** With `quoting`, as RFC 4180, except that a quote inside an unquoted field is text. */
  split(from: number, quoting: boolean): Outcome {
    const { bytes, delimiter, starts, ends, trims } = this
    const { length } = bytes
    this.count = 0
    this.newlines = 0
    for (let at = from; ; at++) {
      if (trims) while (at < length && bytes[at] === SPACE) at++
      const start = at
      const isQuoted = quoting && at < length && bytes[at] === QUOTE
      if (isQuoted) at = this.passQuoted(at)
      if (at < 0) return this.isFinal ? "unclosed" : "unfinished"
      const closed = at
      for (; at < length; at++) {
        const byte = bytes[at]
        if (byte === delimiter || byte === LF) break
      }
      const isLast = at === length || bytes[at] === LF
      let end = isLast && at > start && bytes[at - 1] === CR ? at - 1 : at
      if (trims) while (end > start && bytes[end - 1] === SPACE) end--
      if (isQuoted && end > closed) return "trailing"
      starts[this.count] = start
      ends[this.count++] = end
      if (!isLast) {
        if (this.count === MAX_FIELDS) return "wide"
        continue
      }
      if (at === length && !this.isFinal) return "unfinished"
      if (at < length) this.newlines++
      this.next = Math.min(at + 1, length)
      return "record"
    }
  }

  /** After "trailing": the end of the record at `from`, if it is one line that leaves no quote open. */
  endOfBrokenLine(from: number): { readonly offset: number; readonly newlines: number } | "unfinished" | undefined {
    const { bytes } = this
    if (this.newlines > 0) return undefined
    const newline = bytes.indexOf(LF, from)
    if (newline < 0) return this.isFinal ? { offset: bytes.length, newlines: 0 } : "unfinished"
    let quotes = 0
    for (let at = from; at < newline; at++) if (bytes[at] === QUOTE) quotes++
    return quotes % 2 === 0 ? { offset: newline + 1, newlines: 1 } : undefined
  }

  /** The offset after the quote that closes the one at `open`, or -1. */
  private passQuoted(open: number): number {
    const { bytes } = this
    for (let at = open + 1; at < bytes.length; at++) {
      if (bytes[at] === LF) this.newlines++
      else if (bytes[at] === QUOTE && bytes[++at] !== QUOTE) return at
    }
    return -1
  }
}
