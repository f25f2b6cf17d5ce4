import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { loadPipeline } from "../loader/loadPipeline.ts"
import { serve } from "../process/serve.ts"

export const companion = (options: {
  readonly dir: string
  readonly host: Option.Option<string>
}): Effect.Effect<never, unknown> =>
  Effect.flatMap(loadPipeline(options.dir), (pipeline) => serve(pipeline, Option.getOrUndefined(options.host)))
