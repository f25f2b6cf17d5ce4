// Picks a file's format by its name.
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

const EXTENSIONS = [...FORMATS.keys()].join(", ")

const byExtension = (file: string): Format | undefined => FORMATS.get(extname(file).toLowerCase())

export const outputFormatOf = (file: string): Format => {
  const advice = /^(-|\/dev\/.*)$/.test(file)
    ? ". Standard output is not supported, since a run could not resume there"
    : /\.(gz|zst|bz2|xz|zip)$/i.test(file)
      ? ". Compressed output is not supported"
      : ""
  return (
    byExtension(file) ?? fail(`Cannot tell the format of ${file}: its name must end in one of ${EXTENSIONS}${advice}`)
  )
}

export const inputFormatOf = (file: string, stated: string | undefined): Format =>
  byExtension(file.replace(/\.(gz|zst|bz2|xz|zip)$/i, "")) ??
  FORMATS.get(`.${stated}`) ??
  fail(
    `Cannot tell the format of ${file}: give --format jsonl, csv, tsv or yson, or a file that ends in one of ${EXTENSIONS}`,
  )
