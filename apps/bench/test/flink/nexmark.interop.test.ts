import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, beforeAll, it } from "@effect/vitest"
import { MemoryStore } from "@weir/runtime"
import { Effect } from "effect"
import { events, writeEvents } from "../../../examples/nexmark/events.ts"
import { expectResult, MAIN_QUERIES, parseLines } from "../../../examples/test/nexmark/support.ts"
import { run } from "../../src/processes.ts"
import { nexmarkCommand } from "../../src/systems/flink.ts"

// The slow end gives q5 its ties.
const TRAFFIC = { count: 30_000, perSecond: (index: number) => (index < 29_000 ? 200 : 1.01) }
const EVENTS = [...events(TRAFFIC)]

const folder = mkdtempSync(join(tmpdir(), "weir-flink-"))
afterAll(() => rmSync(folder, { recursive: true, force: true }))

beforeAll(async () => {
  writeEvents(folder, TRAFFIC)
  await run(await nexmarkCommand(MAIN_QUERIES, folder, { stateFolder: folder, outputFolder: folder, parallelism: 1 }))
})

/** Flink leaves out the zeros at the end of a time. */
const withMillis = (text: string): string =>
  text.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => new Date(time).toISOString())

it.live.each(MAIN_QUERIES)("%s gives the rows that Flink does", (query) => {
  // A file that is not committed has a name with a dot in front.
  const parts = readdirSync(join(folder, query)).filter((name) => name.startsWith("part-"))
  const rows = parts.flatMap((name) => parseLines(withMillis(readFileSync(join(folder, query, name), "utf8"))))
  return Effect.provide(expectResult(query, EVENTS, rows), MemoryStore.layer)
})
