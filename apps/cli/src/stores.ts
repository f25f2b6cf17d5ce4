import { MemoryStore, type Store, type StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { CommandError } from "./CommandError.ts"
import { isPostgresUrl } from "./postgresUrl.ts"
import { isYtUrl, ytLayer } from "./ytUrl.ts"

export const MEMORY = "memory:"

/** The layer for the value of `--store`. Without `create`, a missing file is an error. */
export const storeLayer = (store: string, create: boolean): Layer.Layer<Store.Store, StoreError | CommandError> => {
  if (store === MEMORY) return MemoryStore.layer
  if (isYtUrl(store)) return ytLayer(store)
  if (isPostgresUrl(store)) {
    const postgres = Effect.promise(() => import("@weir/store-postgres"))
    return Layer.unwrap(Effect.map(postgres, ({ PostgresStore }) => PostgresStore.layer({ url: store, create })))
  }
  // Only the start is shown, since the rest of a URL, or of libpq's list of settings, may hold a password.
  const scheme = /^(jdbc:)?[a-z][\w+.-]+:\/\/|^(host|hostaddr|port|dbname|user|password)=|^:memory:$|^$/i.exec(
    store,
  )?.[0]
  if (scheme !== undefined) {
    const message = `Weir has no store for "${scheme}". Give --store the path of a SQLite file, postgres://HOST/DATABASE, yt://PROXY, or ${MEMORY}`
    return Layer.unwrap(Effect.fail(new CommandError({ message })))
  }
  const sqlite = Effect.promise(() => import("@weir/store-sqlite"))
  return Layer.unwrap(Effect.map(sqlite, ({ SqliteStore }) => SqliteStore.layer({ file: store, create })))
}
