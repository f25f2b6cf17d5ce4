/** Names in the text of a query. Values belong in its placeholders. */
import { ByteString } from "@weir/yson"

const PLAIN = /^[^[\]`\\\p{Cc}\p{Cs}]+$/u

const escapeByte = (byte: number): string => {
  const character = String.fromCharCode(byte)
  if (character === "`" || character === "\\") return `\\${character}`
  // Octal, since a hex escape would swallow a digit that follows it.
  return byte >= 0x20 && byte < 0x7f ? character : `\\${byte.toString(8).padStart(3, "0")}`
}

/** A table's path or a column's name as one identifier, whatever it holds: `[//home/table]`, or else in backticks. */
export const quote = (name: string): string =>
  PLAIN.test(name) ? `[${name}]` : `\`${Array.from(ByteString.toBytes(name), escapeByte).join("")}\``
