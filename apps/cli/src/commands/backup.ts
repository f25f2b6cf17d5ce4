import type { StoreError } from "@weir/runtime"
import { SqliteStore } from "@weir/store-sqlite"
import * as Effect from "effect/Effect"
import { CommandError } from "../CommandError.ts"
import { isSqliteFile } from "../stores.ts"
import { say } from "../terminal.ts"

interface Options {
  readonly file: string
  readonly store: string
}

export const backup = ({ file, store }: Options): Effect.Effect<void, CommandError | StoreError> => {
  if (!isSqliteFile(store)) {
    const message = "--store must be the path of a SQLite file. Back up another store with its database's own tools"
    return Effect.fail(new CommandError({ message }))
  }
  return Effect.andThen(SqliteStore.backup({ file: store, to: file }), say(`Backed up ${store} to ${file}.`))
}
