import { mkdirSync, readFileSync, rmSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import { fileURLToPath } from "node:url"
import pipeline from "@weir/examples/wait-click-join"
import { writeTraffic } from "@weir/examples/wait-click-join/traffic"
import { Engine } from "@weir/runtime"
import { Config } from "@weir/spec"
import * as Effect from "effect/Effect"
import { CommandError } from "../CommandError.ts"
import { fileLayers } from "../fileFlags.ts"
import { openStateTable } from "../StateTable.ts"
import { storeLayer } from "../stores.ts"
import { progressLine } from "../summary.ts"
import { count, plural, print, selfCommand, shellCommand, showStatus } from "../terminal.ts"

const FOLDER = "weir-demo"
const [HITS, ACTIONS, JOINED, STORE] = ["hits.jsonl", "actions.jsonl", "joined.jsonl", "state.db"].map((name) =>
  join(FOLDER, name),
)
const OWN_STORE = join(FOLDER, "mine.db")
const OWN_OUTPUT = join(FOLDER, "mine.csv")
const TABLE = "//weir/examples/join-state"
const SAMPLE_ROWS = 3

const inputs = [
  { stream: "hit", file: HITS },
  { stream: "action", file: ACTIONS },
]
const outputs = [{ stream: "joined_action", file: JOINED }]

const specFile = fileURLToPath(import.meta.resolve("@weir/examples/wait-click-join/pipeline.yson"))

/** Removes only what an earlier demo made, or told the user to make. */
const prepareFolder = (): void => {
  mkdirSync(FOLDER, { recursive: true })
  const stores = [STORE, OWN_STORE].flatMap((file) => [file, `${file}-wal`, `${file}-shm`])
  for (const file of [JOINED, OWN_OUTPUT, ...stores]) rmSync(file, { force: true })
}

const indented = (lines: ReadonlyArray<string>): Array<string> => lines.map((line) => `   ${line}`)

const nextSteps = (): Array<string> => {
  const example = relative(process.cwd(), dirname(specFile))
  const weir = (...words: Array<string>): string => shellCommand(...selfCommand(), ...words)
  return [
    "Try next:",
    `   Read the pipeline: ${join(example, "pipeline.ts")}`,
    "   Run it yourself, to CSV. Press Ctrl-C, run it again, and no row is lost or repeated:",
    `     ${weir("run", example, "--store", OWN_STORE, "--create-tables", "--leave-open")} \\`,
    `       ${shellCommand("--input", `hit=${HITS}`, "--input", `action=${ACTIONS}`, "--output", `joined_action=${OWN_OUTPUT}`)}`,
    "   Then look at the windows that are still open:",
    `     ${weir("table", "scan", TABLE, "--store", OWN_STORE, "--limit", "5")}`,
    `     ${shellCommand("sqlite3", OWN_STORE, `SELECT * FROM "${TABLE}" LIMIT 5`)}`,
  ]
}

const runAndShow = Effect.fnUntraced(function* (config: Config.Config) {
  const run = Effect.fnUntraced(function* (leaveOpen: boolean) {
    const started = performance.now()
    const seconds = (): number => (performance.now() - started) / 1000
    const onProgress = (progress: Engine.Progress): Effect.Effect<void> =>
      showStatus(progressLine(progress, outputs, seconds()))
    return {
      ...(yield* Engine.run(pipeline, config, { createTables: true, leaveOpen, onProgress })),
      seconds: seconds(),
    }
  })

  const first = yield* run(true)
  const { store, toJson } = yield* openStateTable(TABLE)
  const open = yield* store.scan(TABLE, { limit: SAMPLE_ROWS })
  yield* print([
    `2. Joined them in ${first.seconds.toFixed(1)} s: ${count(first.rowsRead / first.seconds)} events a second, in ${plural(first.commits, "durable commit")}.`,
    "",
    `3. ${count(first.waitingTimers[0]?.count ?? 0)} windows are still open. Each is a row of the table ${TABLE} in ${STORE}:`,
    ...indented(open.map((row) => toJson(row))),
    "",
  ])

  yield* run(false)
  const left = yield* store.scan(TABLE, { limit: SAMPLE_ROWS })
  const joined = readFileSync(JOINED, "utf8").split("\n").slice(0, -1)
  const clicked = joined.filter((line) => line.includes('"is_click":true'))
  yield* print([
    `4. A second run resumed there and closed the input. The last timers fired, and the table has ${plural(left.length, "row")}.`,
    "",
    `5. ${JOINED} has ${plural(joined.length, "joined row")}, ${count(clicked.length)} with a click:`,
    ...indented([...new Set([...joined.slice(0, SAMPLE_ROWS - 1), ...clicked.slice(0, 1)])]),
  ])
  return { joined: joined.length, clicked: clicked.length }
})

export const demo: (options: { readonly events: number }) => Effect.Effect<void, unknown> = Effect.fnUntraced(
  function* ({ events }) {
    yield* print(["The wait-click join: each hit waits 10 s of event time for its show and its click.", ""])
    const traffic = yield* Effect.try({
      try: () => {
        prepareFolder()
        return writeTraffic({ events, hitsPerSecond: 200, hitsFile: HITS, actionsFile: ACTIONS })
      },
      catch: (cause) => new CommandError({ message: `Cannot write to ${FOLDER}: ${(cause as Error).message}` }),
    })
    yield* print([
      `1. Generated ${plural(traffic.hits, "hit")} and ${plural(traffic.actions, "action")} in ${FOLDER}/.`,
      "",
    ])

    const files = yield* fileLayers(inputs, outputs)
    const result = yield* Effect.provide(runAndShow(yield* Config.load(specFile)), [storeLayer(STORE, true), files])
    if (result.joined !== traffic.joined || result.clicked !== traffic.clicked) {
      return yield* new CommandError({
        message: `The generator expected ${traffic.joined} rows, ${traffic.clicked} with a click.`,
      })
    }
    yield* print(["   Both counts are what the generator expected.", "", ...nextSteps()])
  },
)
