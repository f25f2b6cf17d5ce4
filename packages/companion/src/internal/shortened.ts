import { Key } from "@weir/core"

export const shortened = (text: string, bytes: number): string => {
  const encoded = Buffer.from(text.toWellFormed())
  return encoded.length <= bytes ? encoded.toString() : `${encoded.toString("utf8", 0, bytes).replace(/\uFFFD$/, "")}…`
}

const LONGEST_KEY_BYTES = 250

/** An error's text is cut to fit a gRPC trailer, and a long key must not push the cause out of it. */
export const briefKey = (key: Key.Key): string => shortened(Key.format(key), LONGEST_KEY_BYTES)
