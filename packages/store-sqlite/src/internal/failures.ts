import { StoreError, type StoreErrorReason } from "@weir/runtime"

/** The message goes on from the file's name, which `explain` puts in front. */
export const failure = (reason: StoreErrorReason, message: string, cause?: unknown): StoreError =>
  new StoreError({ reason, message, ...(cause !== undefined && { cause }) })

export const tableLabel = (path: string): string => `table ${JSON.stringify(path)}`

export const SQLITE_IOERR = 10

/** SQLite's result code without its extension, or undefined for any other error. */
export const primaryCode = (error: unknown): number | undefined =>
  error instanceof Error && "rawCode" in error && typeof error.rawCode === "number" ? error.rawCode & 0xff : undefined

const LOCKED = ["Unavailable", "another process holds its write lock. Try again when that has finished"] as const

const EXPLANATIONS = new Map<number | undefined, readonly [StoreErrorReason, string]>([
  [5, LOCKED],
  [6, LOCKED],
  [15, LOCKED],
  [8, ["Failed", "it cannot be written. Check the permissions of the file and of its folder"]],
  [SQLITE_IOERR, ["Failed", "the disk failed or is full"]],
  [11, ["Format", "the file is damaged. Restore it from a backup"]],
  [13, ["Failed", "the disk is full, and nothing was written. Free some space and run again"]],
  [14, ["Failed", "it cannot be opened. Check the permissions of the file and of its folder"]],
  [18, ["Invalid", "a value is too large for SQLite"]],
  [19, ["Invalid", "a constraint or a trigger refused the write"]],
  [26, ["Format", "the file is not a SQLite database"]],
])

export const explain = (file: string, error: unknown): StoreError => {
  const place = `SQLite store ${file}`
  if (error instanceof StoreError) return failure(error.reason, `${place}: ${error.message}`, error.cause)
  const detail = error instanceof Error ? error.message : String(error)
  if (detail.includes("same text encoding")) {
    return failure("Format", `${place}: the database is in UTF-16, and a store needs UTF-8. Use another file`, error)
  }
  const known = EXPLANATIONS.get(primaryCode(error))
  return known === undefined
    ? failure("Failed", `${place}: ${detail}`, error)
    : failure(known[0], `${place}: ${known[1]} (${detail})`, error)
}
