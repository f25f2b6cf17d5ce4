// What an earlier release left in a user's store. If this fails, fix the code: the fixture must never be made again.
import { cpSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { DeadLetters, Engine, FileSink, FileSource, Store, StoreError } from "@weir/runtime"
import { Config } from "@weir/spec"
import { Effect, type Scope, Stream } from "effect"
import pipeline from "../fixtures/shop-format-1/app/pipeline.js"
import { lines, workspace } from "../weir.ts"
import { badMessage, badRow, badTimer, notices, replayed, results, SHOP, totals } from "./shopResult.ts"

/** A copy of the fixture's store. */
export interface Restored {
  /** For `--store`. */
  readonly url: string
  readonly connect: Effect.Effect<Store.Service, StoreError, Scope.Scope>
}

type Space = ReturnType<typeof workspace>

/** The process dies at its `commit`th commit, which the store has `applied` or not. */
interface Kill {
  readonly commit: number
  readonly applied: boolean
}

const INPUTS = ["view", "order", "ticket"]
const OUTPUTS = { notice: notices, result: results }
const KILLED = new StoreError({ reason: "Failed", message: "The run was killed on purpose." })
const FIRST_COMMITS = [1, 2, 3, 4, 5, 6]
/** Far fewer than the stored timers, so that a migration takes several commits. */
const MAX_ROWS_IN_COMMIT = 200

const dying = (store: Store.Service, kill: Kill): Store.Service => {
  let count = 0
  const commit: Store.Service["commit"] = Effect.fnUntraced(function* (lease, changes) {
    const number = ++count
    if (number < kill.commit || (number === kill.commit && kill.applied)) yield* store.commit(lease, changes)
    if (number >= kill.commit) return yield* KILLED
  })
  return { ...store, maxRowsInCommit: MAX_ROWS_IN_COMMIT, commit }
}

/** Gives whether the run reached the end of its input. */
const run = Effect.fnUntraced(function* ({ path }: Space, { connect }: Restored, kill?: Kill) {
  const store = yield* connect
  return yield* Engine.run(pipeline, yield* Config.load(path("pipeline.yson"))).pipe(
    Effect.provideService(Store.Store, kill === undefined ? store : dying(store, kill)),
    Effect.provide([
      ...INPUTS.map((stream) => FileSource.layer(stream, path(`${stream}.jsonl`))),
      ...Object.keys(OUTPUTS).map((stream) => FileSink.layer(stream, path(`${stream}.jsonl`))),
    ] as never),
    Effect.as(true),
    Effect.catchIf(
      (error: Error) => error.message.includes(KILLED.message),
      () => Effect.succeed(false),
    ),
  )
}, Effect.scoped)

/** Rows are compared in any order, since timers with one trigger have none that is promised. */
const expectExactResult = Effect.fnUntraced(function* ({ read }: Space, { connect }: Restored) {
  for (const [stream, expected] of Object.entries(OUTPUTS)) {
    const published = readFileSync(join(SHOP, `app/${stream}.jsonl`), "utf8")
    expect(read(`${stream}.jsonl`).slice(0, published.length)).toBe(published)
    expect(lines(read(`${stream}.jsonl`)).sort()).toEqual(expected)
  }
  const store = yield* connect
  const spent = yield* store.scan("//shop/spent", { limit: 100 })
  expect(Object.fromEntries(spent.map((cells) => cells.slice(-2)))).toEqual(totals)
  for (const windows of ["minutes", "sessions", "pairs"]) {
    expect(yield* store.scan(`//shop/${windows}`, { limit: 100 })).toEqual([])
  }
  const letters = yield* Stream.runCollect(DeadLetters.list("shop")).pipe(Effect.provideService(Store.Store, store))
  expect(letters).toHaveLength(3)
}, Effect.scoped)

const expectLettersReplayed = async ({ ok, read }: Space, flags: Array<string>, url: string): Promise<void> => {
  const list = async () => lines(await ok("dead-letters", "list", ".", "--store", url)).map((line) => JSON.parse(line))
  const letters = await list()
  const [message, timer, row] = ["message", "timer", "row"].map((kind) => letters.find((each) => each.kind === kind))
  expect(message).toMatchObject({
    computation_id: "audit",
    key: { user: badMessage.user },
    payload: badMessage,
    event_time: badMessage.time,
    position: "ticket.jsonl, line 2",
    error: expect.stringContaining("no such message"),
  })
  expect(timer).toMatchObject({ key: { user: badTimer.user }, event_time: badTimer.time, trigger: badTimer.time + 5 })
  expect(row).toMatchObject({ position: "ticket.jsonl, line 4", original: JSON.stringify(badRow) })

  const corrected = JSON.stringify({ ...badRow, guests: 0 })
  await ok("dead-letters", "replay", ...flags, "--id", `${row.id}`, "--row", corrected)
  await ok("dead-letters", "replay", ...flags, "--id", `${message.id}`, "--id", `${timer.id}`)
  expect(lines(read("result.jsonl")).sort()).toEqual([...results, ...replayed].sort())
  expect(await list()).toEqual([])
}

/** The tests of one store. `restore` may put files in the folder that it is given. */
export const shopSuite = (restore: (folder: string) => Effect.Effect<Restored, unknown, Scope.Scope>): void => {
  const test = (title: string, body: (space: Space, store: Restored) => Effect.Effect<unknown, unknown, any>): void =>
    it.live(title, () =>
      Effect.gen(function* () {
        const space = workspace()
        cpSync(join(SHOP, "app"), space.path("."), { recursive: true })
        const store = yield* restore(space.path("."))
        yield* body(space, store)
      }),
    )

  test("resumes to the exact result, and then replays its dead letters", (space, store) =>
    Effect.gen(function* () {
      const flags = [
        ".",
        `--store=${store.url}`,
        ...INPUTS.map((stream) => `--input=${stream}=${stream}.jsonl`),
        ...Object.keys(OUTPUTS).map((stream) => `--output=${stream}=${stream}.jsonl`),
      ]
      const { code, stderr } = yield* Effect.promise(() => space.weir("run", ...flags))
      expect(code, stderr).toBe(0)
      expect(stderr).not.toMatch(/^warning: (?!.*dead letter)/m)
      yield* expectExactResult(space, store)
      yield* Effect.promise(() => expectLettersReplayed(space, flags, store.url))
    }))

  for (const kill of FIRST_COMMITS.flatMap((commit) => [false, true].map((applied) => ({ commit, applied })))) {
    test(`loses nothing if it is killed ${kill.applied ? "after" : "before"} commit ${kill.commit}`, (space, store) =>
      Effect.gen(function* () {
        expect(yield* run(space, store, kill), "whether it ended before the kill").toBe(false)
        yield* run(space, store)
        yield* expectExactResult(space, store)
      }))
  }

  test("loses nothing if run after run is killed, each a little later, until one ends", (space, store) =>
    Effect.gen(function* () {
      let runs = 0
      while (!(yield* run(space, store, { commit: 1 + Math.floor(runs / 4), applied: runs % 2 === 1 }))) runs++
      expect(runs).toBeGreaterThan(4)
      yield* expectExactResult(space, store)
    }))
}
