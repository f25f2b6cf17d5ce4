// What a bundle runs.
import * as Effect from "effect/Effect"
import { runAndExit } from "../process/exit.ts"
import { pipelineIn } from "../loader/loadPipeline.ts"
import { serve } from "../process/serve.ts"

export const runBundle = (exports: Record<string, unknown>): Promise<void> =>
  runAndExit(Effect.flatMap(pipelineIn(exports, "The bundle"), (pipeline) => serve(pipeline)))
