// Finds the header of a CSV or TSV file, with its delimiter, and binds it to a schema.
import { LogicalType, TableSchema } from "@weir/core"
import { ByteString } from "@weir/yson"
import { makeAliases, noColumnsReason, quote, slipHint } from "./columns.ts"
import { type Dialect, dialectsFrom, type Reading } from "./dialects.ts"
import { type Block, LF, type Place, refuse } from "./Format.ts"
import { MAX_FIELDS, MAX_HEADER_BYTES, MAX_HEADER_LINES } from "./limits.ts"
import { Splitter } from "./Splitter.ts"
import { unguardFormula } from "./textCells.ts"

export interface Header {
  readonly start: Place
  readonly end: Place
  readonly delimiter: string
  readonly reading: Reading
  readonly names: ReadonlyArray<string>
  /** Whether a space follows each delimiter. */
  readonly isPadded: boolean
  /** For each column of the schema, the indexes of the fields that name it. */
  readonly matches: ReadonlyArray<ReadonlyArray<number>>
  /** Where the lines above it begin, without the blank ones. */
  readonly above: ReadonlyArray<Place>
}

/** Why there is no header. Without a reason, more bytes may bring one. */
export interface NoHeader {
  readonly line: number
  readonly reason?: string
}

const BLANK = /^[\s,;|]*$/

/** A block is shown without its byte order mark. */
const BOM_BYTES = 3

const score = ({ matches }: Header): number => matches.filter((fields) => fields.length > 0).length

const rawFields = ({ bytes, starts, ends, count }: Splitter): Array<string> =>
  Array.from({ length: count }, (_, index) => ByteString.fromBytes(bytes.subarray(starts[index], ends[index])))

const makeMatcher = (wanted: ReadonlyArray<string>): ((names: ReadonlyArray<string>) => Header["matches"]) => {
  const aliasOf = makeAliases(wanted)
  return (names) => {
    const exact = new Map(wanted.map((name): [string, Array<number>] => [name, []]))
    const loose = new Map<string | undefined, Array<number>>(wanted.map((name) => [name, []]))
    names.forEach((name, index) => (exact.get(name) ?? loose.get(aliasOf(name)))?.push(index))
    return wanted.map((name) => (exact.get(name)!.length > 0 ? exact : loose).get(name)!)
  }
}

export const PROBLEMS = {
  unclosed: "the opening quote is never closed",
  trailing: 'text follows the closing quote. A quote inside quotes is written twice, as ""',
  wide: `the line has more than ${MAX_FIELDS} fields`,
  unfinished: "the header is longer than 1 MiB. Is a newline missing, or a quote left open?",
}

/** The header is the line that names the most columns, by whichever delimiter does that. `block` begins the file. */
export const findHeader = (
  block: Block,
  own: Dialect,
  wanted: ReadonlyArray<string>,
  statedLine: number | undefined,
): Header | NoHeader => {
  const bytes = block.bytes.subarray(0, MAX_HEADER_BYTES)
  const match = makeMatcher(wanted)
  const above: Array<Place> = []
  const attempt = ({ delimiter, reading: readingOf }: Dialect, start: Place): Header | keyof typeof PROBLEMS => {
    const splitter = new Splitter(
      bytes,
      delimiter.charCodeAt(0),
      block.until === "end" && bytes.length === block.bytes.length,
    )
    let outcome = readingOf([]).split(splitter, start.offset, 0)
    if (outcome !== "record") return outcome
    const rest = rawFields(splitter).filter((field, index) => index > 0 && field !== "")
    const isPadded = rest.length > 0 && rest.every((field) => field[0] === " " && !wanted.includes(field))
    splitter.trims = isPadded
    outcome = readingOf([]).split(splitter, start.offset, 0)
    if (outcome !== "record") return outcome
    const fields = rawFields(splitter)
    const reading = readingOf(fields)
    const names = fields.map((field) => unguardFormula(reading.unescape(field)))
    const end = { offset: splitter.next, line: start.line + splitter.newlines }
    return { start, end, delimiter, reading, names, isPadded, matches: match(names), above: [...above] }
  }

  let best: Header | undefined
  let problem: NoHeader | undefined
  let isCutShort = false
  let hasTable = false
  let { line } = block
  let offset = 0
  for (; offset < bytes.length && above.length < MAX_HEADER_LINES && line <= (statedLine ?? Infinity); line++) {
    const start = { offset, line }
    offset = bytes.indexOf(LF, offset) + 1 || bytes.length
    if (line < (statedLine ?? 0) || BLANK.test(bytes.toString("latin1", start.offset, offset))) continue
    for (const dialect of dialectsFrom(own)) {
      const found = attempt(dialect, start)
      if (typeof found === "string") {
        if (dialect === own) problem ??= { line, reason: PROBLEMS[found] }
        isCutShort ||= dialect === own && found === "unfinished"
      } else {
        if (score(found) === wanted.length) return found
        if (best === undefined || score(found) > score(best)) best = found
        hasTable ||= found.names.filter((name) => name !== "").length >= Math.min(2, wanted.length)
      }
    }
    above.push(start)
  }

  const hasRoom = block.bytes.length < MAX_HEADER_BYTES - BOM_BYTES
  if (block.until === "more" && hasRoom && (isCutShort || offset === bytes.length)) return { line }
  if (best !== undefined && score(best) > 0) return best
  // All that a file which is still being written has so far may be its title.
  if (block.until === "open" && hasRoom && !hasTable && offset === bytes.length) return { line }
  if (problem !== undefined && problem.line <= (best?.start.line ?? Infinity)) return problem
  if (best !== undefined) return best
  if (statedLine !== undefined && bytes.length > 0)
    return { line: statedLine, reason: "there is no header here, as the `headerLine` option says" }
  return hasRoom ? { line } : { line, reason: "there is no header in the first 1 MiB" }
}

/** For each column of the schema, the index of its field, or -1. Throws `IllegalArgument`. */
export const bindHeader = (
  schema: TableSchema.TableSchema,
  { names: found, matches }: Header,
  warn: (message: string) => void,
): Array<number> => {
  const wanted = TableSchema.names(schema)
  if (wanted.length > 0 && matches.every((fields) => fields.length === 0)) {
    refuse(
      `${noColumnsReason("header", found, wanted)} One of the first ${MAX_HEADER_LINES} lines, or the line that the \`headerLine\` option names, ` +
        "must name the columns, with commas, semicolons, tabs or bars between them",
    )
  }
  const repeated = wanted.find((_, index) => matches[index].length > 1)
  if (repeated !== undefined) refuse(`the header has the column ${quote(repeated)} twice`)
  const lacking = schema.columns.filter((_, index) => matches[index].length === 0)
  for (const { name, type } of lacking) {
    if (LogicalType.isNullable(type)) continue
    refuse(`the header lacks the required column ${quote(name)}${slipHint(name, found, wanted)}`)
  }
  for (const { name } of lacking) {
    warn(`the header lacks the column ${quote(name)}, which is null in every row${slipHint(name, found, wanted)}`)
  }
  return matches.map((fields) => fields[0] ?? -1)
}
