import { execFile } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { describe, expect, it } from "@effect/vitest"
import { Engine, FileSink, FileSource } from "@weir/runtime"
import { Config } from "@weir/spec"
import { YtStore } from "@weir/store-ytsaurus"
import * as YtStandIn from "@weir/testing/YtStandIn"
import * as Effect from "effect/Effect"
import { repository, scratchFolder } from "../../../test-support/files.ts"
import { example, noSharedData, sharedData, sortedRows } from "../test/support.ts"
import pipeline from "./pipeline.ts"

const python = join(repository, ".cache", "python", "bin", "python")

describe.skipIf(noSharedData || !existsSync(python))("YTsaurus's Python client", () => {
  it.live("R1: reads the rows that the pipeline wrote", () =>
    Effect.gen(function* () {
      const { address } = yield* YtStandIn.make({ proxies: 2 })
      const config = yield* Config.load(example("item-stats/pipeline.yson"))
      yield* Effect.provide(Engine.run(pipeline, config, { createTables: true }), [
        YtStore.layer({ proxy: address, token: null }),
        FileSource.layer("impression", sharedData("open-bandit", "impressions.csv")),
        FileSink.layer("daily", join(scratchFolder(), "daily.jsonl")),
      ])
      const reader = [example("item-stats/read_with_yt.py"), address, "//weir/examples/item-stats"]
      const { stdout } = yield* Effect.promise(() => promisify(execFile)(python, reader))
      const expected = readFileSync(sharedData("open-bandit", "expected-item-stats.jsonl"), "utf8")
      const byName = (text) =>
        sortedRows(text)
          .map((line) => JSON.parse(line))
          .sort((a, b) => a.item_id - b.item_id)
      expect(byName(stdout)).toEqual(byName(expected))
    }),
  )
})
