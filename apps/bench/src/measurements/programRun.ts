// A program that runs the click join from files to a file, as a user's own would.
import { join } from "node:path"
import { Engine, FileSink, FileSource } from "@weir/runtime"
import { Config } from "@weir/spec"
import { SqliteStore } from "@weir/store-sqlite"
import * as Effect from "effect/Effect"
import { inBench } from "../paths.ts"
import pipeline from "../pipelines/click-join/pipeline.ts"

export type ProgramArguments = [inputFolder: string, stateFolder: string, outputFolder: string]

const [inputFolder, stateFolder, outputFolder] = process.argv.slice(2) as ProgramArguments

const config = await Effect.runPromise(Config.load(inBench("src/pipelines/click-join/pipeline.yson")))
await Engine.run(pipeline, config, { createTables: true }).pipe(
  Effect.provide([
    SqliteStore.layer({ file: join(stateFolder, "state.db") }),
    FileSource.layer("hit", join(inputFolder, "hit.jsonl")),
    FileSource.layer("action", join(inputFolder, "action.jsonl")),
    FileSink.layer("joined_action", join(outputFolder, "rows.jsonl")),
  ]),
  Effect.runPromise,
)
