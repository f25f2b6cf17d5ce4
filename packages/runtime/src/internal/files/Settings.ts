import type { DecoderSettings } from "../formats/DecoderSettings.ts"

/** What a file cannot say for itself. Most files need none of it. */
export interface Settings extends DecoderSettings {
  /** For standard input, and for files whose extension does not tell. It overrules `.json`, `.txt` and `.log`. */
  readonly format?: "jsonl" | "json" | "csv" | "tsv" | "yson" | "lines" | "parquet" | undefined
  /** A WHATWG label such as `windows-1252`, or `bytes` to keep whatever is not UTF-8. A byte order mark overrules it. */
  readonly encoding?: string | undefined
  /** Whether to wait for more rows at the end of a file, rather than to end. */
  readonly follow?: boolean | undefined
}
