import { Status } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { loadConfig, loadPipeline } from "../loader/loadPipeline.ts"
import { statusJson, statusLines } from "../status/report.ts"
import { storeLayer } from "../stores.ts"
import { print } from "../terminal.ts"

interface Options {
  readonly dir: string
  readonly spec: Option.Option<string>
  readonly store: string
  readonly json: boolean
  readonly countLimit: Option.Option<number>
}

export const status: (options: Options) => Effect.Effect<void, unknown> = Effect.fnUntraced(function* (options) {
  const pipeline = yield* loadPipeline(options.dir)
  const config = yield* loadConfig(pipeline, options.dir, options.spec)
  const reading = Status.read(pipeline, config, { countLimit: Option.getOrUndefined(options.countLimit) })
  const found = yield* Effect.provide(reading, storeLayer(options.store, false))
  yield* print(options.json ? [statusJson(found)] : statusLines(found))
})
