import { ByteString } from "@weir/yson"
import fc from "fast-check"
import { describe, expect, it } from "vitest"
import { escape, unescape } from "../src/internal/escapes.ts"

const EDGES = [
  "\0",
  "\u0001",
  "\u0002",
  "0",
  "a",
  "\u007f",
  "\u0080",
  "é",
  "\ud7ff",
  "\ue000",
  "\uffff",
  "😀",
  "\u{10fffe}",
  "\u{10ffff}",
]

/** Characters at the edges of UTF-8, their beginnings, and any bytes. */
const piece = fc.oneof(
  fc.constantFrom(...EDGES).map((text) => Buffer.from(text)),
  fc.constantFrom(...EDGES).map((text) => Buffer.from(text).subarray(0, -1)),
  fc.uint8Array({ maxLength: 2 }),
)
const bytes = fc.array(piece, { maxLength: 4 }).map((pieces) => Buffer.concat(pieces))

const stored = (value) => escape(ByteString.fromBytes(value))

describe("strings in a text column", () => {
  it("stay as they are if they are ordinary text", () => {
    for (const text of ["", "a\\x00 \"'\n", "\uFEFFя😀\uFFFD"]) expect(escape(text)).toBe(text)
  })

  it("are UTF-8 without NUL, and come back whole", () =>
    fc.assert(
      fc.property(bytes, (value) => {
        const text = stored(value)
        expect(text.isWellFormed() && !text.includes("\0")).toBe(true)
        expect(unescape(text)).toBe(ByteString.fromBytes(value))
      }),
      { numRuns: 2000 },
    ))

  it("sort as their bytes do", () =>
    fc.assert(
      fc.property(bytes, bytes, bytes, (start, ...ends) => {
        const [left, right] = ends.map((end) => Buffer.concat([start, end]))
        expect(Buffer.compare(Buffer.from(stored(left)), Buffer.from(stored(right)))).toBe(Buffer.compare(left, right))
      }),
      { numRuns: 5000 },
    ))
})
