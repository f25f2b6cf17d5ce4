// The positions of file sources and sinks. Stores keep these for good: fields may be added, but never change meaning.
import { fail } from "./io.ts"

/** How far one file has been read. */
export interface Progress {
  /** Absolute. */
  readonly path: string
  /** The bytes consumed. It is 0 until the first row, since a header alone does not tell files apart. */
  readonly offset: number
  /** The line that `offset` is on. */
  readonly line: number
  /** The CRC-32 of the bytes consumed. */
  readonly crc: number
  /** The CRC-32 of the first few of them, which rules out most other files with one short read. */
  readonly head: readonly [length: number, crc: number]
  /** The file's size, if no row was left in it. */
  readonly end?: number | undefined
  /** With `end`, the size on disk of a file that is compressed or not in UTF-8. All else here is of its content. */
  readonly packedSize?: number | undefined
  /** Size, times and inode from before the bytes were read. While they stay the same, `crc` needs no check. */
  readonly stamp?: string | undefined
  /** The path of the copy in which reading went on. */
  readonly continuedIn?: string | undefined
}

const VERSION = 1

/** How many files a partition remembers. */
const MAX_FILES = 100

export const unread = (path: string): Progress => ({ path, offset: 0, line: 1, crc: 0, head: [0, 0] })

/** `files` are in the order in which they were begun. */
export const encodePosition = (files: ReadonlyArray<Progress>): string =>
  JSON.stringify({ kind: "file", version: VERSION, files: files.slice(-MAX_FILES) })

const isProgress = (value: Partial<Progress> | null): boolean =>
  typeof value?.path === "string" &&
  [value.offset, value.line, value.crc, value.head?.[0], value.head?.[1]].every(Number.isSafeInteger)

/** The fields of a position of a file source or sink, or `undefined` for one of another connector. */
const positionFields = (text: string): Record<string, unknown> | undefined => {
  let fields: Record<string, unknown> | null
  try {
    fields = JSON.parse(text)
  } catch {
    return undefined
  }
  if (fields?.kind !== "file") return undefined
  if (fields.version !== VERSION)
    fail("The stored file position was written by a newer release of Weir. Upgrade to go on")
  return fields
}

export const decodePosition = (id: string, text: string): Array<Progress> => {
  const files = positionFields(text)?.files
  if (Array.isArray(files) && files.every(isProgress)) return files
  return fail(
    `The stored position of partition ${id} is not that of a file, so this stream was read from another kind of ` +
      "source. Use that source, or a new store",
  )
}

/** How much of an output file is committed. */
export interface Written {
  /** Absolute. */
  readonly path: string
  readonly length: number
  /** The CRC-32 of the last bytes before `length`. */
  readonly tail: readonly [length: number, crc: number]
}

export const encodeWritten = (written: Written): string =>
  JSON.stringify({ kind: "file", version: VERSION, ...written })

/** Gives `undefined` for the position of another kind of sink. */
export const decodeWritten = (text: string): Written | undefined => {
  const fields = positionFields(text) as Partial<Written> | undefined
  if (fields === undefined) return undefined
  const { path, length, tail } = fields
  const isValid = typeof path === "string" && [length, tail?.[0], tail?.[1]].every(Number.isSafeInteger)
  return isValid ? (fields as Written) : fail(`The stored position of an output file is damaged: ${text}`)
}
