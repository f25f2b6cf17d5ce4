// How CSV and TSV mark the fields that hold special characters.
import { type Outcome, QUOTE, type Splitter } from "./Splitter.ts"

export interface Reading {
  /** Splits the record at `from`. `width` is the number of fields in the header, or 0 for the header itself. */
  readonly split: (splitter: Splitter, from: number, width: number) => Outcome
  /** The text that a field stands for. */
  readonly unescape: (field: string) => string
}

export interface Dialect {
  readonly delimiter: string
  /** How to read the rows under a header with these fields, still in their quotes. With none, how to read the header. */
  readonly reading: (header: ReadonlyArray<string>) => Reading
  readonly escape: (text: string) => string
  /** For a row whose `line` could be misread: the `escape` to write it with instead. */
  readonly saferEscape?: (line: string, width: number) => ((text: string) => string) | undefined
}

const addQuotes = (text: string): string => `"${text.replaceAll('"', '""')}"`

const removeQuotes = (field: string): string => field.slice(1, -1).replaceAll('""', '"')

const isWhollyQuoted = (field: string): boolean =>
  field.length > 1 && field[0] === '"' && field.endsWith('"') && !field.slice(1, -1).replaceAll('""', "").includes('"')

const rfc4180: Reading = {
  split: (splitter, from) => splitter.split(from, true),
  unescape: (field) => (field.charCodeAt(0) === QUOTE ? removeQuotes(field) : field),
}

const CSV_SPECIAL = /^$|^\ufeff|[",\r\n]/

export const csv: Dialect = {
  delimiter: ",",
  reading: () => rfc4180,
  escape: (text) => (CSV_SPECIAL.test(text) ? addQuotes(text) : text),
}

// Most TSV files have no escapes, and their quotes and backslashes are text. Spreadsheets, pandas and Python quote the
// fields that need it. Both kinds are read by taking quotes as marks only where such a writer had to put them.

const TSV_SPECIAL = /^$|^\ufeff|^e?"|[\t\r\n]/

const escapeTsv = (text: string): string => (TSV_SPECIAL.test(text) ? addQuotes(text) : text)

const neededQuotes = (text: string): boolean => TSV_SPECIAL.test(text) || text.includes('"')

/** A form on one line, `e"a\nb"`, for the rare row whose quoted form would pass for two plain rows. */
const escapeOnOneLine = (text: string): string => (/[\t\n]/.test(text) ? `e${JSON.stringify(text)}` : escapeTsv(text))

const unescapeOneLine = (field: string): string => {
  try {
    const text = JSON.parse(field.slice(1)) as string
    return escapeOnOneLine(text) === field ? text : field
  } catch {
    return field
  }
}

const opensQuotes = ({ bytes, starts, ends, count }: Splitter): boolean => {
  for (let index = 0; index < count; index++) {
    if (bytes[starts[index]] === QUOTE && !isWhollyQuoted(bytes.toString("latin1", starts[index], ends[index]))) {
      return true
    }
  }
  return false
}

const mostlyPlain: Reading = {
  split: (splitter, from, width) => {
    const plain = splitter.split(from, false)
    if (plain !== "record" || !opensQuotes(splitter)) return plain
    // A quote at the start of a field is text if this line and the next are whole rows without it.
    const second = splitter.count === width ? splitter.split(splitter.next, false) : undefined
    if (second === "record" && splitter.count === width) return splitter.split(from, false)
    const quoted = splitter.split(from, true)
    const fits = quoted === "record" && (width === 0 || splitter.count === width)
    return fits || quoted === "unfinished" ? quoted : splitter.split(from, false)
  },
  unescape: (field) => {
    if (field.startsWith('e"')) return unescapeOneLine(field)
    if (!isWhollyQuoted(field)) return field
    const text = removeQuotes(field)
    return neededQuotes(text) ? text : field
  },
}

export const tsv: Dialect = {
  delimiter: "\t",
  // A writer that quotes a plain name, as R does, quotes plain values too.
  reading: (header) =>
    header.some((field) => isWhollyQuoted(field) && !neededQuotes(removeQuotes(field))) ? rfc4180 : mostlyPlain,
  escape: escapeTsv,
  saferEscape: (line, width) =>
    line.includes("\n") && line.split("\n", 2).every((part) => part.split("\t").length === width)
      ? escapeOnOneLine
      : undefined,
}

const ALL = [csv, { ...csv, delimiter: ";" }, tsv, { ...csv, delimiter: "|" }]

/** Those that a file may turn out to be in, beginning with the one that its name says. */
export const dialectsFrom = (own: Dialect): ReadonlyArray<Dialect> => [own, ...ALL.filter((each) => each !== own)]
