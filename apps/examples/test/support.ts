// What the examples' tests share.
import { join } from "node:path"
import { MemoryStore } from "@weir/runtime"
import { SqliteStore } from "@weir/store-sqlite"
import { YtStore } from "@weir/store-ytsaurus"
import * as YtStandIn from "@weir/testing/YtStandIn"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { repository, scratchFolder } from "../../../test-support/files.ts"

export { noSharedData, sharedData } from "../../../test-support/files.ts"
export { lines, sortedRows, workspace } from "../../cli/test/weir.ts"

/** For `describe.each`. Each test that provides one of these layers gets an empty store. */
export const stores = [
  { name: "memory", store: MemoryStore.layer },
  { name: "SQLite", store: Layer.suspend(() => SqliteStore.layer({ file: join(scratchFolder(), "s.db") })) },
  {
    name: "YTsaurus",
    store: Layer.unwrap(
      Effect.map(YtStandIn.make({ proxies: 2 }), ({ address }) => YtStore.layer({ proxy: address, token: null })),
    ),
  },
]

export const example = (name: string): string => join(repository, "apps/examples", name)

export const range = (length: number): Array<number> => Array.from({ length }, (_, index) => index)
