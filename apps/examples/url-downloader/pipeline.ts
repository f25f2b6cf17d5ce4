import {
  Column,
  Computation,
  FlowStreams,
  OutputCollector,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
  UnixTime,
} from "@weir/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"

const columns = { host: Column.String, url: Column.String.required }

export const Urls = FlowStreams.typed("urls", columns)
export const ProcessedUrls = FlowStreams.typed("processed_urls", { ...columns, data: Column.String })

export const HostState = StateDescriptors.yson(
  "host-state",
  Schema.Struct({ pending_urls: Schema.mutable(Schema.Array(Schema.String)) }),
  () => ({ pending_urls: [] }),
)

export class Downloader extends Context.Service<Downloader, { download(url: string): Effect.Effect<string> }>()(
  "url-downloader/Downloader",
) {}

/** Downloads nothing: it describes the URL itself. */
const offline = Layer.succeed(Downloader, {
  download: (url) => Effect.succeed(`length: ${url.length}, digits: ${url.replace(/\D/g, "").length}`),
})

/** Gathers each host's URLs for five seconds, and then fetches them one by one, from up to eight hosts at a time. */
export const urlDownloader = Computation.make("url_downloader", {
  inputs: [Urls],
  outputs: [ProcessedUrls],
  states: [HostState],
  key: { host: columns.host },
  concurrency: 8,

  onMessage: Effect.fnUntraced(function* (message) {
    const state = yield* RuntimeContext.getState(HostState, message)
    const { pending_urls } = yield* state.getOrDefault
    // Internal state is change-tracked, so this needs no `set`.
    pending_urls.push(message.payload.url)
    yield* OutputCollector.addTimer({ trigger: UnixTime.add(yield* UnixTime.now, "5 seconds") })
  }),

  onTimer: Effect.fnUntraced(function* (timer) {
    const downloader = yield* Downloader
    const state = yield* RuntimeContext.getState(HostState, timer)
    for (const url of (yield* state.getOrDefault).pending_urls) {
      const data = yield* downloader.download(url)
      yield* OutputCollector.addMessage(ProcessedUrls, { host: timer.key.host, url, data })
    }
    yield* state.clear
  }),
})

export default Pipeline.make("url-downloader", { computations: [urlDownloader] }).pipe(Pipeline.provide(offline))
