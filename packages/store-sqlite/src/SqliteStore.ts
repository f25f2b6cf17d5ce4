/** A store in one SQLite file, whose state tables are ordinary SQL tables. */
import { Store, type StoreError } from "@weir/runtime"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { resolve } from "node:path"
import { explained, busyRetry } from "./internal/attempt.ts"
import { openStore } from "./internal/open.ts"
import { makeService } from "./internal/service.ts"

/** Only `file` is needed. Its folder must exist, on a local disk. */
export interface Options {
  /** A path. Nothing in it has a special meaning, so `:memory:` and `file:x` name files too. */
  readonly file: string
  /** Whether to make the store if there is none. The default is `true`. */
  readonly create?: boolean | undefined
  /** How long a call waits for another writer before it fails with `Unavailable`. The default is 10 seconds. */
  readonly busyTimeout?: Duration.Input | undefined
}

/** Opens the store until the scope closes. */
export const make = Effect.fnUntraced(function* (
  options: Options,
): Effect.fn.Return<Store.Service, StoreError, Scope.Scope> {
  const file = resolve(options.file)
  const retryWhileBusy = busyRetry(Duration.toMillis(options.busyTimeout ?? "10 seconds"))
  const connection = yield* Effect.acquireRelease(
    retryWhileBusy(explained(file, () => openStore(file, options.create ?? true))),
    (opened) => Effect.sync(() => opened.close()),
  )
  return yield* makeService(file, connection, { retryWhileBusy })
})

/** Keeps the file open for as long as the layer lasts. */
export const layer = (options: Options): Layer.Layer<Store.Store, StoreError> =>
  Layer.effect(Store.Store, make(options))
