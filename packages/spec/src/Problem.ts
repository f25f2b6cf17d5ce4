/** Something wrong with a config, and where it is. */
import type { Config } from "./Config.ts"
import { locate } from "./internal/document.ts"

/** Only an error keeps a config from running. Lines and columns count from 1. */
export interface Problem {
  readonly severity: "error" | "warning"
  readonly message: string
  /** From the root of the runner config, as in `["spec", "computations", "join"]`. */
  readonly path: ReadonlyArray<string | number>
  readonly file: string | undefined
  readonly line: number
  readonly column: number
}

const make =
  (severity: Problem["severity"]) =>
  (config: Config, path: Problem["path"], message: string): Problem => ({
    severity,
    message,
    path,
    file: config.file,
    ...locate(config.document, path),
  })

/** An error, placed at the deepest part of `path` that the file has. */
export const error: (config: Config, path: Problem["path"], message: string) => Problem = make("error")

/** A warning, placed at the deepest part of `path` that the file has. */
export const warning: (config: Config, path: Problem["path"], message: string) => Problem = make("warning")

/** `file:line:column: severity: message`, which editors and terminals link. Without a file, it starts at the line. */
export const format = ({ file, line, column, severity, message }: Problem): string =>
  `${file === undefined ? "" : `${file}:`}${line}:${column}: ${severity}: ${message}`
