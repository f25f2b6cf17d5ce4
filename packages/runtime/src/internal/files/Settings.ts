/** What a file cannot say for itself. Most files need none of it. */
export interface Settings {
  /** For standard input, and for files whose extension does not tell. */
  readonly format?: "jsonl" | "csv" | "tsv" | "yson" | undefined
  /** A WHATWG label such as `windows-1252`, or `bytes` to keep whatever is not UTF-8. A byte order mark overrules it. */
  readonly encoding?: string | undefined
  /** The decimal mark. It settles `1,234` and `1.234`. */
  readonly decimal?: "point" | "comma" | undefined
  /** It settles `01/02/2024`. */
  readonly dateOrder?: "dmy" | "mdy" | undefined
  /** Lets `int64` and `uint64` columns take dates, as a count of this unit since 1970. */
  readonly timeUnit?: "s" | "ms" | "us" | undefined
  /** String columns of CSV and TSV that hold a time. Other spellings in them are turned into ISO 8601. */
  readonly timeColumns?: ReadonlyArray<string> | undefined
  /** The line of a CSV or TSV file that names the columns, from 1. */
  readonly headerLine?: number | undefined
  /** Whether to drop the spaces around the fields of CSV and TSV. */
  readonly trim?: boolean | undefined
  /** Whether to wait for more rows at the end of a file, rather than to end. */
  readonly follow?: boolean | undefined
}
