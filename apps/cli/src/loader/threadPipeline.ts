// The module that `--threads` gives to the engine. It exports the pipeline in the folder that its URL names.
import { isMainThread } from "node:worker_threads"
import { loadBundle } from "./bundle/loadBundle.ts"

if (!isMainThread) await loadBundle()
const [Effect, { loadPipeline }] = await Promise.all([import("effect/Effect"), import("./loadPipeline.ts")])

export default await Effect.runPromise(loadPipeline(new URL(import.meta.url).searchParams.get("dir")!))
