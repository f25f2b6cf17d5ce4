import { join } from "node:path"
import { SqliteStore } from "@weir/store-sqlite"
import { YtStore } from "@weir/store-ytsaurus"
import * as YtStandIn from "@weir/testing/YtStandIn"
import { Effect } from "effect"
import { describe } from "vitest"
import { scratchFolder } from "../../../test-support/files.ts"
import { operatorSuite } from "./operatorSuite.ts"

describe("on SQLite", () =>
  operatorSuite(Effect.suspend(() => SqliteStore.make({ file: join(scratchFolder(), "store.sqlite") }))))

describe("on the YTsaurus stand-in", () =>
  operatorSuite(
    Effect.flatMap(YtStandIn.make({ mountDelay: 0, log: false }), ({ address }) =>
      YtStore.make({ proxy: address, token: null }),
    ),
  ))
