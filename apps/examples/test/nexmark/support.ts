// What the tests of the Nexmark examples share.
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { Engine, FileSink, FileSource, RowFormat, Store } from "@weir/runtime"
import { Effect, Layer, Option } from "effect"
import { expect } from "vitest"
import { scratchFolder } from "../../../../test-support/files.ts"
import { lines } from "../../../cli/test/weir.ts"
import { type Event, events } from "../../nexmark/events.ts"
import { type Row, SIDE_INPUT } from "./sql.ts"

/** The queries that are also compared on the stores that need a server, and with Flink. */
export const MAIN_QUERIES = ["q3", "q5", "q7", "q8", "q11", "q20"]

/** A busy start, then so few bids that auctions tie in q5, and then over a day with minutes between events. */
const TRAFFIC = { count: 3000, perSecond: (index: number) => (index < 2000 ? 50 : index < 2600 ? 1 : 0.004) }

const toWholeSecond = (time: string): string => time.replace(/\.\d+/, ".000")

/** With most times on whole seconds, many rows are simultaneous, or on the very edge of a window or of the lateness. */
export const EVENTS = Array.from(events(TRAFFIC), (event, index) => {
  if (index < 1000) return event
  const { row } = event
  const times = {
    dateTime: toWholeSecond(row.dateTime),
    ...("expires" in row && { expires: toWholeSecond(row.expires) }),
  }
  return { ...event, row: { ...row, ...times } } as Event
})

const pipelineOf = async (query: string) => (await import(`../../nexmark/${query}/pipeline.ts`)).default

/** For comparing rows whatever their order, and that of their fields. With `columns`, only those count. */
export const sorted = (rows: ReadonlyArray<Row>, columns?: ReadonlyArray<string>): Array<string> =>
  rows.map((row) => JSON.stringify(row, (columns ?? Object.keys(row)).toSorted())).sort()

export const jsonLines = (rows: ReadonlyArray<object>): string => rows.map((row) => `${JSON.stringify(row)}\n`).join("")

export const parseLines = (text: string): Array<Row> => lines(text).map((line) => JSON.parse(line))

export const rowsOf = (all: ReadonlyArray<Event>, id: string) =>
  all.filter(({ stream }) => stream === id).map(({ row }) => row)

/** Runs a query from files to a file, on the store that is provided. Gives the rows of `result`, and the report. */
export const run = Effect.fnUntraced(function* (query: string, all: ReadonlyArray<Event>) {
  const pipeline = yield* Effect.promise(() => pipelineOf(query))
  const folder = scratchFolder()
  const file = (stream: string): string => join(folder, `${stream}.jsonl`)
  const sources = pipeline.sources.map(({ id }) => {
    writeFileSync(file(id), jsonLines(rowsOf(all, id)))
    return FileSource.layer(id, file(id))
  })
  yield* Engine.createTables(pipeline)
  if (query === "q13") {
    const store = yield* Store.Store
    const rows = SIDE_INPUT.map(({ key, value }) => ({ key: [key], values: [value] }))
    yield* store.write("//nexmark-q13/side_input", rows)
  }
  // Small batches and a small cache make the store take part.
  const report = yield* Engine.run(pipeline, { batchSize: 250, cacheBytes: 100_000 }).pipe(
    Effect.provide(Layer.mergeAll(FileSink.layer("result", file("result")), ...sources)),
  )
  return { report, result: parseLines(readFileSync(file("result"), "utf8")) }
})

export const scan = Effect.fnUntraced(function* (path: string) {
  const store = yield* Store.Store
  const toJson = RowFormat.toJson(Option.getOrThrow(yield* store.tableSchema(path)))
  return (yield* store.scan(path, { limit: 100_000 })).map((row) => JSON.parse(toJson(row)))
})

/** Expects that the query's stream has just these rows, and that no row was set aside. */
export const expectResult = Effect.fnUntraced(function* (
  query: string,
  all: ReadonlyArray<Event>,
  expected: ReadonlyArray<Row>,
) {
  const { report, result } = yield* run(query, all)
  expect(report.deadLetters).toBe(0)
  expect(expected.length).toBeGreaterThan(5)
  expect(sorted(result)).toEqual(sorted(expected))
})
