// Puts any bytes into a `text` column, so that ordinary text stays as it is and the order of the bytes is kept.
//
// From the first byte that cannot stay, the string is written as: the greatest character that sorts before those bytes,
// MARK, and the bytes in hex. MARK is the greatest character, so this sorts after all else that starts in the same way.
// Nothing sorts before NUL, so U+0001 stands in front of it, and for that reason cannot stay itself.
import { ByteString } from "@weir/yson"

const MARK = "\u{10FFFF}"

// oxlint-disable-next-line no-control-regex
const CANNOT_STAY = /[\0\u0001\p{Surrogate}\u{10FFFF}]/u

const SURROGATES = { first: 0xd800, count: 0x800 }

const characterAt = (rank: number): string =>
  String.fromCodePoint(rank < SURROGATES.first ? rank : rank + SURROGATES.count)

const characterBefore = (bytes: Uint8Array): string => {
  let [low, high] = [1, 0x10fffe - SURROGATES.count]
  while (low < high) {
    const middle = Math.ceil((low + high) / 2)
    if (Buffer.compare(Buffer.from(characterAt(middle)), bytes) < 0) low = middle
    else high = middle - 1
  }
  return characterAt(low)
}

export const escape = (string: string): string => {
  const start = string.search(CANNOT_STAY)
  if (start < 0) return string
  const rest = Buffer.from(ByteString.toBytes(string.slice(start)))
  return `${string.slice(0, start)}${rest[0] <= 1 ? "\u0001" : characterBefore(rest)}${MARK}${rest.toString("hex")}`
}

export const unescape = (text: string): string => {
  const mark = text.indexOf(MARK)
  if (mark < 1) return text
  const hex = text.slice(mark + MARK.length)
  const rest = Buffer.from(hex, "hex")
  if (rest.length === 0 || rest.length * 2 !== hex.length) return text
  const end = mark - (text.codePointAt(mark - 2)! > 0xffff ? 2 : 1)
  return text.slice(0, end) + ByteString.fromBytes(rest)
}
