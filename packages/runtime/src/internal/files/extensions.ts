// Picks a file's format by its name.
import { extname } from "node:path"
import { FORMATS } from "../formats/byName.ts"
import type { Format } from "../formats/Format.ts"
import { fail } from "./io.ts"

const BY_EXTENSION = new Map<string, Format>([
  [".jsonl", FORMATS.jsonl],
  [".ndjson", FORMATS.jsonl],
  [".csv", FORMATS.csv],
  [".tsv", FORMATS.tsv],
  [".yson", FORMATS.yson],
])

const EXTENSIONS = [...BY_EXTENSION.keys()].join(", ")

const byExtension = (file: string): Format | undefined => BY_EXTENSION.get(extname(file).toLowerCase())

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
  BY_EXTENSION.get(`.${stated}`) ??
  fail(
    `Cannot tell the format of ${file}: give the \`format\` option (jsonl, csv, tsv or yson), or a file that ends in one of ${EXTENSIONS}`,
  )
