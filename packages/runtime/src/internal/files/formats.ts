// Picks a file's format, and recognizes the kinds of file that cannot be read.
import type { Buffer } from "node:buffer"
import { extname } from "node:path"
import { delimited } from "./delimited.ts"
import { csv, tsv } from "./dialects.ts"
import type { Format } from "./Format.ts"
import { fail } from "./io.ts"
import { jsonLines } from "./jsonLines.ts"
import { yson } from "./yson.ts"

const FORMATS = new Map<string, Format>([
  [".jsonl", jsonLines],
  [".ndjson", jsonLines],
  [".csv", delimited(csv)],
  [".tsv", delimited(tsv)],
  [".yson", yson],
])

export const formatOf = (file: string): Format => {
  const format = FORMATS.get(extname(file).toLowerCase())
  if (format !== undefined) return format
  const advice = /^(-|\/dev\/.*)$/.test(file)
    ? ". Standard input and output are not supported"
    : /\.(gz|zst|bz2|xz|zip)$/i.test(file)
      ? ". Compressed files are not supported"
      : ""
  return fail(
    `Cannot tell the format of ${file}: its name must end in one of ${[...FORMATS.keys()].join(", ")}${advice}`,
  )
}

/** Patterns for a file's first bytes, in hex. */
const UNREADABLE: ReadonlyArray<readonly [RegExp, string]> = [
  [/^(1f8b|28b52ffd|fd377a585a00|425a683.314159)/, "is compressed. Unpack it first"],
  [/^(504b0304|d0cf11e0)/, "is a zip archive or a workbook. Unpack it, or save the sheet as CSV"],
  [/^(fffe|feff|0000feff|00..00|..00..00)/, "is in UTF-16 or UTF-32. Save it as UTF-8"],
]

export const requireReadable = (name: string, firstBytes: Buffer): void => {
  const hex = firstBytes.toString("hex", 0, 8)
  for (const [pattern, problem] of UNREADABLE) if (pattern.test(hex)) fail(`${name} ${problem}`)
}
