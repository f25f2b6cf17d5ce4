import { Key } from "@weir/core"

export const shortened = (text: string, bytes: number): string => {
  const encoded = Buffer.from(text.toWellFormed())
  return encoded.length <= bytes ? encoded.toString() : `${encoded.toString("utf8", 0, bytes).replace(/\uFFFD$/, "")}…`
}

const MAX_KEY_BYTES = 250

/** `Key.format` bounds each cell but not their sum, which could push an error's cause out of a gRPC trailer. */
export const briefKey = (key: Key.Key): string => shortened(Key.format(key), MAX_KEY_BYTES)
