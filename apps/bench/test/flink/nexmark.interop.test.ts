import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, beforeAll, it } from "@effect/vitest"
import { MemoryStore } from "@weir/runtime"
import { Effect, Stream } from "effect"
import { events, writeEvents } from "../../../examples/nexmark/events.ts"
import { SIDE_INPUT } from "../../../examples/test/nexmark/sql.ts"
import { expectResult, jsonLines, parseLines } from "../../../examples/test/nexmark/support.ts"
import { run } from "../../src/processes.ts"
import { committedLines, nexmarkCommand } from "../../src/systems/flinkSql.ts"
import { NEXMARK_WORKLOADS, queryOf } from "../../src/workloads.ts"

const QUERIES = NEXMARK_WORKLOADS.map(queryOf)

// The slow end gives q5 its ties.
const TRAFFIC = { count: 30_000, perSecond: (index: number) => (index < 29_000 ? 200 : 1.01) }
const EVENTS = [...events(TRAFFIC)]

const folder = mkdtempSync(join(tmpdir(), "weir-flink-"))
afterAll(() => rmSync(folder, { recursive: true, force: true }))

beforeAll(async () => {
  writeEvents(folder, TRAFFIC)
  writeFileSync(join(folder, "side.jsonl"), jsonLines(SIDE_INPUT))
  await run(await nexmarkCommand(QUERIES, folder, { stateFolder: folder, outputFolder: folder, parallelism: 1 }))
})

it.live.each(QUERIES)("%s gives the rows that Flink does", (query) =>
  Effect.gen(function* () {
    const texts = yield* Stream.runCollect(Stream.fromAsyncIterable(committedLines(join(folder, query)), String))
    yield* expectResult(query, EVENTS, parseLines(texts.join("")))
  }).pipe(Effect.provide(MemoryStore.layer)),
)
