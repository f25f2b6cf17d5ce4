/** Something wrong with a pipeline or its config, and where it is. */

/** Only an error keeps a config from running. Lines and columns count from 1, and are 0 where there is no config. */
export interface Problem {
  readonly severity: "error" | "warning"
  readonly message: string
  /** From the root of the runner config, as in `["spec", "computations", "join"]`. */
  readonly path: ReadonlyArray<string | number>
  readonly file: string | undefined
  readonly line: number
  readonly column: number
}

/** `file:line:column: severity: message`, which editors and terminals link. What is not known is left out. */
export const format = ({ file, line, column, severity, message }: Problem): string =>
  `${file === undefined ? "" : `${file}:`}${line === 0 ? "" : `${line}:${column}: `}${severity}: ${message}`
