/** Makes problems, each at its place in a config. */
import type { Config } from "../Config.ts"
import * as Document from "../internal/document.ts"
import type { Problem } from "../Problem.ts"

/** Where the deepest part of `path` that exists was written: a key in a map, or an item in a list. */
export const locate = (config: Config, path: Problem["path"]): Pick<Problem, "line" | "column"> =>
  Document.locate(config.document, path)

/** An error, placed at the deepest part of `path` that the file has. */
export const error = (config: Config, path: Problem["path"], message: string): Problem => ({
  severity: "error",
  message,
  path,
  file: config.file,
  ...locate(config, path),
})

/** A warning, placed as an error would be. */
export const warning = (config: Config, path: Problem["path"], message: string): Problem => ({
  ...error(config, path, message),
  severity: "warning",
})
