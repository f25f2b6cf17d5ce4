import { describe, expect, it } from "@effect/vitest"
import { Pipeline } from "@weir/core"
import { TestPipeline } from "@weir/testing"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { range, stores } from "../test/support.ts"
import pipeline, { Downloader, HostState, ProcessedUrls, urlDownloader, Urls } from "./pipeline.ts"

const config = new URL("pipeline.yson", import.meta.url)

const item = (host: number, index: number) => ({
  host: `https://host_${host}`,
  url: `https://host_${host}/item_${index}`,
})

describe.each(stores)("url-downloader on $name", ({ store }) => {
  it.effect("emits a host's pending URLs after five seconds, and nothing on a later timer", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config)
      yield* test.send(Urls, item(0, 10))
      yield* test.advanceWallTime("4 seconds")
      yield* test.send(Urls, item(0, 0))
      expect(yield* test.state(HostState, { host: "https://host_0" })).toEqual(
        Option.some({ pending_urls: [item(0, 10).url, item(0, 0).url] }),
      )
      expect(yield* test.output(ProcessedUrls)).toEqual([])

      const expected = [
        { ...item(0, 10), data: "length: 22, digits: 3" },
        { ...item(0, 0), data: "length: 21, digits: 2" },
      ]
      yield* test.advanceWallTime("1 second")
      expect(yield* test.output(ProcessedUrls)).toEqual(expected)
      expect(yield* test.timers).toHaveLength(1)
      yield* test.advanceWallTime("4 seconds")
      expect(yield* test.output(ProcessedUrls)).toEqual(expected)
      expect(yield* test.states(HostState)).toEqual([])
    }).pipe(Effect.provide(store)),
  )

  it.effect("processes the 207 URLs of 50 hosts, each host's in order", () =>
    Effect.gen(function* () {
      const hosts = range(50).map((host) =>
        range(Math.floor(50 / (host + 1))).map((index) => {
          const digits = `${host}${index}`.length
          return { ...item(host, index), data: `length: ${19 + digits}, digits: ${digits}` }
        }),
      )
      const test = yield* TestPipeline.make(pipeline, config, { batchSize: 16 })
      yield* test.send(
        Urls,
        hosts.flat().map(({ host, url }) => ({ host, url })),
      )
      yield* test.restart()
      yield* test.finish
      const processed = yield* test.output(ProcessedUrls)
      expect(processed).toHaveLength(207)
      expect(hosts.map(([{ host }]) => processed.filter((row) => row.host === host))).toEqual(hosts)
      expect(yield* test.states(HostState)).toEqual([])
    }).pipe(Effect.provide(store)),
  )

  it.effect("calls another Downloader, for eight hosts at a time", () =>
    Effect.gen(function* () {
      let [running, most] = [0, 0]
      const download = (url: string) =>
        Effect.promise(async () => {
          most = Math.max(most, ++running)
          await new Promise((resolve) => setImmediate(resolve))
          running--
          return `page ${url}`
        })
      const bare = Pipeline.make("url-downloader", { computations: [urlDownloader] })
      const test = yield* TestPipeline.make(bare, config).pipe(Effect.provideService(Downloader, { download }))
      const urls = range(20).map((host) => item(host, 0))
      yield* test.send(Urls, urls)
      yield* test.finish
      expect(new Set(yield* test.output(ProcessedUrls))).toEqual(
        new Set(urls.map((row) => ({ ...row, data: `page ${row.url}` }))),
      )
      expect(most).toBe(8)
    }).pipe(Effect.provide(store)),
  )
})
