import * as S from "./syntax.ts"

const endsWord = (byte: number): boolean =>
  byte <= 0x20 || byte === S.SEMICOLON || byte === S.COMMA || byte === S.QUOTE || S.isOpener(byte) || S.isCloser(byte)

/**
 * Finds where one item ends, going on from where it stopped when more of the item arrives. It checks nothing: where
 * the item is malformed, it gives a length within which the parser finds the mistake.
 */
export class Framer {
  /** The length of the longest prefix of the item that is known not to end inside a token. */
  settled = 0
  /** About how many values the item has so far: its opening brackets and its separators. */
  values = 0
  private scanned = 0
  private depth = 0
  private inside: "nothing" | "quotes" | "word" = "nothing"

  reset(): void {
    this.settled = 0
    this.values = 0
    this.scanned = 0
    this.depth = 0
    this.inside = "nothing"
  }

  /** The length of the item that begins at `start`, or undefined when it goes on past `end`. */
  measure(bytes: Uint8Array, start: number, end: number): number | undefined {
    let at = start + this.scanned
    while (at < end) {
      if (this.inside === "quotes") {
        while (at < end && bytes[at] !== S.QUOTE) at += bytes[at] === S.BACKSLASH ? 2 : 1
        if (at >= end) break
        at++
        this.inside = "nothing"
        if (this.depth === 0) return at - start
        continue
      }
      const byte = bytes[at]
      if (this.inside === "word") {
        if (endsWord(byte)) return at - start
        at++
      } else if (S.isMarker(byte)) {
        const next = skipBinary(bytes, at, end)
        if (next === MALFORMED) return Math.min(at + 1 + S.maxVarintBytes, end) - start
        if (next > end) break
        at = next
        if (this.depth === 0) return at - start
      } else {
        at++
        if (byte === S.QUOTE) {
          this.inside = "quotes"
        } else if (S.isOpener(byte)) {
          this.values++
          this.settled = at - start
          if (++this.depth > S.maxDepth) return at - start
        } else if (S.isCloser(byte)) {
          this.depth--
          if (this.depth < 0 || (this.depth === 0 && byte !== S.CLOSE_ATTRIBUTES)) return at - start
        } else if (this.depth > 0) {
          if (byte !== S.SEMICOLON) continue
          this.values++
          this.settled = at - start
        } else if (!S.isSpace(byte)) {
          if (endsWord(byte)) return at - start
          this.inside = "word"
        }
      }
    }
    this.scanned = at - start
    return undefined
  }
}

const MALFORMED = -1

/** The index after the binary scalar at `at`, which is past `end` when the scalar is not all there. */
const skipBinary = (bytes: Uint8Array, at: number, end: number): number => {
  const marker = bytes[at++]
  if (marker === S.DOUBLE_MARKER) return at + 8
  if (marker === S.FALSE_MARKER || marker === S.TRUE_MARKER) return at
  let value = 0
  for (let count = 0, scale = 1; count < S.maxVarintBytes; count++, scale *= 0x80) {
    if (at >= end) return end + 1
    const byte = bytes[at++]
    value += (byte & 0x7f) * scale
    if (byte >= 0x80) continue
    if (marker !== S.STRING_MARKER) return at
    return value > 0xffffffff || (value & 1) !== 0 ? MALFORMED : at + (value >>> 1)
  }
  return MALFORMED
}
