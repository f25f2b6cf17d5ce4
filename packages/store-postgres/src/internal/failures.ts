import { StoreError, type StoreErrorReason } from "@weir/runtime"
import * as Effect from "effect/Effect"
import type { SqlError } from "effect/sql/SqlError"

export type Failure = SqlError | StoreError

/** `explained` puts the store's name in front. Pure code throws these. */
export const failure = (reason: StoreErrorReason, message: string, cause?: unknown): StoreError =>
  new StoreError({ reason, message, cause })

export const tableLabel = (path: string): string => `Table ${JSON.stringify(path)}`

export const UNIQUE_VIOLATION = "23505"
export const LOCK_NOT_AVAILABLE = "55P03"
export const NOT_PERMITTED = "42501"
const UNDEFINED_TABLE = "42P01"
export const READ_ONLY = "25006"
const PROGRAM_LIMIT = "54000"

/** The code of an error by which Weir refuses a server that does not meet the URL's security settings. */
export const INSECURE = "WEIR_INSECURE"

interface Report {
  readonly message?: string
  readonly code?: string
  readonly detail?: string
  /** Only the server's own errors have one. */
  readonly severity?: string
}

const reportOf = (error: SqlError): Report => (error.reason.cause ?? {}) as Report

/** The SQLSTATE, if it was the server that refused. */
export const sqlState = (error: Failure): string | undefined =>
  error._tag === "SqlError" && reportOf(error).severity !== undefined ? reportOf(error).code : undefined

/** Lost connections, rolled-back transactions, a lack of connections, timeouts, a server that stops or is read-only. */
const TRANSIENT = /^(08|40|53300|55P03|57|25P0[34]|25006)/

/** Bad data, constraints, definitions that do not fit, limits, and exceptions of triggers. */
const INVALID = /^(22|23|42|44|54|P0)/

/** Node's codes for a certificate that it does not trust, and Weir's own. */
const isTlsRefusal = ({ code = "" }: Report): boolean =>
  /CERT|CRL|SIGNATURE|ERR_SSL|ERR_OSSL|INVALID_CA/.test(code) || code === INSECURE

export const reasonOf = (error: Failure): StoreErrorReason => {
  if (error._tag === "StoreError") return error.reason
  const state = sqlState(error)
  if (state === undefined) {
    return error.reason._tag === "ConnectionError" && !isTlsRefusal(reportOf(error)) ? "Unavailable" : "Failed"
  }
  if (TRANSIENT.test(state)) return "Unavailable"
  return INVALID.test(state) && state !== NOT_PERMITTED ? "Invalid" : "Failed"
}

export const isTooLongToIndex = (error: Failure): boolean =>
  error._tag === "SqlError" && sqlState(error) === PROGRAM_LIMIT && /index row/.test(reportOf(error).message ?? "")

const MAX_DETAIL = 300

export const describe = (error: Failure): string => {
  if (error._tag === "StoreError") return error.message
  const { message, code, detail } = reportOf(error)
  const text = message || code || error.message
  // The detail of a broken constraint shows the row.
  if (sqlState(error)?.startsWith("23") && detail) return `${text}. ${detail.slice(0, MAX_DETAIL)}`
  if (error.reason._tag === "AuthenticationError") return `${text}. The password comes from the URL or PGPASSWORD`
  return sqlState(error) === undefined && error.reason.operation === "connect" ? `cannot connect: ${text}` : text
}

/** Names the table in what the server refuses. */
export const aboutTable = <A>(path: string, effect: Effect.Effect<A, Failure>): Effect.Effect<A, Failure> =>
  Effect.mapError(effect, (error) => {
    if (sqlState(error) === undefined) return error
    const reason = sqlState(error) === UNDEFINED_TABLE ? "NoSuchTable" : reasonOf(error)
    return failure(reason, `${tableLabel(path)}: ${describe(error)}`, error)
  })

/** The edge of the store: what failed or was thrown becomes a `StoreError` that starts with `name`. */
export const explained = <A, R>(name: string, effect: Effect.Effect<A, Failure, R>): Effect.Effect<A, StoreError, R> =>
  effect.pipe(
    Effect.catchDefect((thrown) => (thrown instanceof StoreError ? Effect.fail(thrown) : Effect.die(thrown))),
    Effect.mapError((error) =>
      failure(reasonOf(error), `${name}: ${describe(error)}`, error._tag === "SqlError" ? error : error.cause),
    ),
  )
