// A user's own program, beside the pipeline that `weir init` writes.
import { Engine, FileSink, FileSource } from "@weir/runtime"
import { SqliteStore } from "@weir/store-sqlite"
import { Effect } from "effect"
import pipeline, { alerts } from "./pipeline.ts"

// @ts-expect-error Were the types missing, every import would be `any`, and this would pass.
export const wrong: number = alerts

await Engine.run(pipeline, { createTables: true }).pipe(
  Effect.provide([
    SqliteStore.layer({ file: "program.db" }),
    FileSource.layer("payment", "payments.csv"),
    FileSink.layer("alert", "program.jsonl"),
  ]),
  Effect.runPromise,
)
