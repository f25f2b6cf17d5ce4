/** A store in a PostgreSQL database, whose state tables are ordinary SQL tables. */
import { Store, type StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import * as Schedule from "effect/Schedule"
import type * as Scope from "effect/Scope"
import { parseAddress } from "./internal/Address.ts"
import { connect } from "./internal/Database.ts"
import { explained } from "./internal/failures.ts"
import { openFormat } from "./internal/format.ts"
import { inRealTime } from "./internal/realTime.ts"
import { makeService } from "./internal/service.ts"

/** The server must be PostgreSQL 15 or later, and the database in UTF8. */
export interface Options {
  /** `postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=…`. What it leaves out comes from `PGPASSWORD` and the like. */
  readonly url: string | Redacted.Redacted<string>
  /** Whether to make the store if the database has none. The default is `true`. */
  readonly create?: boolean | undefined
  /** The most connections that are open at once. The default is 10. */
  readonly maxConnections?: number | undefined
}

/** Long enough for a server to restart, and short enough for someone who mistyped its port. */
const whileStarting = { schedule: Schedule.spaced("1 second"), times: 4 }

/** Opens the store until the scope closes. */
export const make = Effect.fnUntraced(function* (
  options: Options,
): Effect.fn.Return<Store.Service, StoreError, Scope.Scope> {
  const url = typeof options.url === "string" ? options.url : Redacted.value(options.url)
  const address = yield* explained(
    "The PostgreSQL URL",
    Effect.sync(() => parseAddress(url, process.env)),
  )
  const opening = Effect.flatMap(connect(address, options.maxConnections ?? 10), (database) =>
    Effect.map(openFormat(database, options.create ?? true), (format) => makeService(address.name, database, format)),
  )
  return yield* Effect.retry(explained(address.name, opening), {
    ...whileStarting,
    while: (error) => error.isRetryable,
  })
}, inRealTime)

/** Connects as it is built, and tries for a few seconds if the server is out of reach. */
export const layer = (options: Options): Layer.Layer<Store.Store, StoreError> =>
  Layer.effect(Store.Store, make(options))
