// What the examples' tests share.
import { join } from "node:path"
import { MemoryStore } from "@weir/runtime"
import { SqliteStore } from "@weir/store-sqlite"
import * as Layer from "effect/Layer"
import { repository, scratchFolder } from "../../../test-support/files.ts"

export { noSharedData, sharedData } from "../../../test-support/files.ts"
export { lines, sortedRows, workspace } from "../../cli/test/weir.ts"

/** For `describe.each`. Each test that provides one of these layers gets an empty store. */
export const stores = [
  { name: "memory", store: MemoryStore.layer },
  { name: "SQLite", store: Layer.suspend(() => SqliteStore.layer({ file: join(scratchFolder(), "s.db") })) },
]

export const example = (name: string): string => join(repository, "apps/examples", name)

export const range = (length: number): Array<number> => Array.from({ length }, (_, index) => index)
