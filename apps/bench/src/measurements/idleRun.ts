// A program: sends single rows to the inbox of an idle pipeline, and prints as JSON the milliseconds until each result.
import { once } from "node:events"
import { existsSync, readFileSync, watch } from "node:fs"
import { join } from "node:path"
import { Engine, FileSink, Inbox } from "@weir/runtime"
import { SqliteStore } from "@weir/store-sqlite"
import * as Effect from "effect/Effect"
import { seededRandom } from "../inputs/lines.ts"
import { inBench } from "../paths.ts"
import pipeline, { payments } from "../pipelines/spending/pipeline.ts"
import { start } from "../processes.ts"
import { weirCommand } from "../systems/weir.ts"

/** Whether the engine runs in the sender's process. */
export type Place = "same" | "other"

/** A caught-up source is polled every 250 ms. A random pause of one to two such periods meets a poll at any phase. */
const POLL_MILLIS = 250
const WARM_UPS_PER_SAMPLE = 5
const AMOUNT = 1000

const [place, folder, count] = process.argv.slice(2) as [Place, string, string]
const [file, output] = ["state.db", "alert.jsonl"].map((name) => join(folder, name))

const engineHere = Effect.provide(Engine.run(pipeline), [Inbox.layer(pipeline), FileSink.layer("alert", output)])

const engineElsewhere = Effect.acquireUseRelease(
  Effect.sync(() => {
    const flags = [`--store=${file}`, "--input=payment=inbox:", `--output=alert=${output}`]
    return start(weirCommand("run", inBench("src/pipelines/spending"), ...flags))
  }),
  ({ ended }) => Effect.promise(() => ended),
  ({ child }) => Effect.sync(() => child.kill("SIGKILL")),
)

/** It watches the file, since a poll of its own would add to the delay. */
const untilOutputEndsWith = async (line: string): Promise<void> => {
  const watcher = watch(folder, { persistent: false })
  while (!existsSync(output) || !readFileSync(output, "utf8").endsWith(line)) await once(watcher, "change")
  watcher.close()
}

const sendAll = Effect.gen(function* () {
  const { send } = yield* Inbox.sender(pipeline)
  const random = seededRandom()
  let total = 0
  const roundTrip = Effect.gen(function* () {
    const line = `${JSON.stringify({ user: "u1", total: (total += AMOUNT) })}\n`
    const began = performance.now()
    yield* send(payments, { user: "u1", amount: AMOUNT })
    yield* Effect.promise(() => untilOutputEndsWith(line))
    return performance.now() - began
  }).pipe(Effect.timeout("1 minute"))
  yield* Effect.replicateEffect(roundTrip, WARM_UPS_PER_SAMPLE * Number(count))
  const afterPause = Effect.suspend(() => Effect.delay(roundTrip, POLL_MILLIS * (1 + random())))
  return yield* Effect.replicateEffect(afterPause, Number(count))
})

const engine = Effect.gen(function* () {
  yield* place === "same" ? engineHere : engineElsewhere
  return yield* Effect.die("The engine stopped before the last row")
})

const delays = await Engine.createTables(pipeline).pipe(
  Effect.andThen(Effect.raceFirst(Effect.scoped(sendAll), engine)),
  Effect.provide(SqliteStore.layer({ file })),
  Effect.runPromise,
)
console.log(JSON.stringify(delays))
