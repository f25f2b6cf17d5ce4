// An entry of a B-tree holds 2,704 bytes, after PostgreSQL has tried to compress it.
import type { Cell } from "@weir/core"
import * as Effect from "effect/Effect"
import { constants, deflateRawSync } from "node:zlib"
import { describe, type Failure, failure, isTooLongToIndex } from "./failures.ts"

/** This leaves room for the entry's header, a hash, and a timer's queue and trigger. */
const MAX_KEY_BYTES = 2650
/** A key of fewer characters fits, whichever they are. */
const SURELY_FITS = 400
const SHOWN_CHARACTERS = 120
const LIMIT = "PostgreSQL indexes about 2,700 bytes of a key"

/** With fixed codes deflate only finds repeats, as PostgreSQL's own method does. That must save a quarter to be used. */
const indexedBytes = (text: string): number => {
  const bytes = Buffer.byteLength(text)
  const compressed = deflateRawSync(text, { strategy: constants.Z_FIXED, windowBits: 12 }).length
  return compressed <= 0.75 * bytes ? compressed : bytes
}

const textOf = (key: Cell.Row): string => key.join("")

export const keyFault = (key: Cell.Row): string | undefined => {
  let characters = 0
  for (const cell of key) if (typeof cell === "string") characters += cell.length
  if (characters <= SURELY_FITS || indexedBytes(textOf(key)) <= MAX_KEY_BYTES) return undefined
  return `It has ${Buffer.byteLength(textOf(key))} bytes, and ${LIMIT}`
}

interface Candidate {
  /** The table or the timers that the key belongs to. */
  readonly owner: string
  readonly key: Cell.Row
  readonly format?: (key: Cell.Row) => string
}

/** The server does not say which key was too long, so this names the one that compresses to the most bytes. */
export const namingLongKey = <A>(
  write: Effect.Effect<A, Failure>,
  candidates: () => ReadonlyArray<Candidate>,
): Effect.Effect<A, Failure> =>
  Effect.mapError(write, (error) => {
    if (!isTooLongToIndex(error)) return error
    const [worst] = candidates()
      .filter(({ key }) => textOf(key).length > SURELY_FITS)
      .map((candidate) => ({ ...candidate, size: indexedBytes(textOf(candidate.key)) }))
      .sort((left, right) => right.size - left.size)
    // Then it is a value, under an index of the user's, and the server names that index.
    if (worst === undefined) return error
    const { owner, key, format } = worst
    const shown = format?.(key) ?? `${textOf(key).slice(0, SHOWN_CHARACTERS)}…`
    const problem = `a key is too long: ${shown} has ${Buffer.byteLength(textOf(key))} bytes, and ${LIMIT}`
    const advice = 'To set such rows aside and go on, give the `badRows: "deadLetter"` option.'
    return failure("Invalid", `${owner}: ${problem} (${describe(error)}). ${advice}`, error)
  })
