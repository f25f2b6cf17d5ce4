// The module that `--threads` gives to the engine. It exports the pipeline in the folder that its URL names.
import * as Effect from "effect/Effect"
import { loadPipeline } from "./loadPipeline.ts"

export default await Effect.runPromise(loadPipeline(new URL(import.meta.url).searchParams.get("dir")!))
