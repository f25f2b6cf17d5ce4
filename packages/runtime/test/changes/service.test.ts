// What the commands do to inboxes, to the tables of sinks, and to backlogs.
import { describe, expect, it } from "@effect/vitest"
import { DataStream, Pipeline } from "@weir/core"
import { Effect, Schema, Stream } from "effect"
import { Changes, DeadLetters, EffectSink, Engine, Inbox, MemoryStore, Store, TableSink } from "../../src/index.ts"
import { renamedJson } from "../../src/internal/changes/conversions.ts"
import { schemaOf } from "../../src/internal/changes/StoredPlan.ts"
import { onMemory, pass, scan, start, START } from "../service/orders.ts"
import { World } from "./shop.ts"

const LOG = "//out/log"

const notesOf = ({ name = "notes", input = "in", field = "text", isNumber = false, hasOther = false } = {}) => {
  const Note = Schema.Struct({ [field]: Schema.NullOr(isNumber ? Schema.Int : Schema.String) })
  const rows = DataStream.input(input, Note)
  const other = DataStream.input("other", Note)
  const out = (hasOther ? rows.pipe(DataStream.merge(other)) : rows).pipe(DataStream.output("out"))
  const pipeline = Pipeline.make(name, { outputs: [out] })
  const sender = Effect.map(
    Inbox.sender(pipeline),
    ({ send }) =>
      (text, id?) =>
        send(rows, { [field]: text }, { id }),
  )
  const run = (sink = TableSink.layer(out, LOG), options = {}) =>
    Effect.flatMap(start(pipeline, [Inbox.layer(pipeline, options), sink]), ({ stop }) =>
      Effect.andThen(pass(options.millis ?? 0, 5000), stop),
    )
  return { pipeline, out, other, sender, run, send: (text, id?) => Effect.flatMap(sender, (send) => send(text, id)) }
}

const first = notesOf()
const logged = Effect.map(scan(LOG), (rows) => rows.map((row) => row.slice(1).join("|")).join(" "))

/** One row is handled, and one is not. */
const stopped = Effect.all([first.send("1", "one"), first.run(), first.send("2")])

const refusalOf = ({ pipeline }) =>
  Effect.map(Changes.diff(pipeline), (changes) => changes.find(({ isSafe }) => !isSafe))

const previewOf = Effect.fnUntraced(function* ({ pipeline }, options = {}) {
  let shown
  yield* Changes.reset(pipeline, { ...options, confirm: (preview) => Effect.sync(() => Boolean((shown = preview))) })
  return [...shown.deletes, ...shown.consequences].join("\n")
})

/** Kills the command again and again, each time one write later, until it ends. */
const killedAtEachWrite = Effect.fnUntraced(function* (commandIn: (world: World) => Effect.Effect<any, any, any>) {
  const world = Object.assign(new World(), { store: yield* Store.Store })
  for (let after = 1; yield* world.killing(after, world.provide(commandIn(world)));) after++
})

const test = (title: string, body: () => Generator<any>) => it.effect(title, onMemory(body))

describe("a column's rename", () => {
  const renamed = notesOf({ field: "body" })

  test("is asked for, and reaches a sink's table and the inbox's rows, read or not", function* () {
    yield* stopped
    yield* renamed.send("3")
    const { remedies } = yield* refusalOf(renamed)
    expect(Changes.describe(yield* Changes.diff(renamed.pipeline))).toMatch(/"in".* 3 rows in.*\n.*"out".* 1 row in/)
    yield* killedAtEachWrite(() => Changes.rename(renamed.pipeline, remedies[0].command))
    yield* renamed.run()
    yield* Changes.reset(renamed.pipeline)
    yield* renamed.run()
    expect(yield* logged).toBe("1 2 3 1 2 3")
  })

  test("is asked for after a reset too, which keeps the inbox", function* () {
    yield* stopped
    yield* Changes.reset(renamed.pipeline)
    yield* Changes.rename(renamed.pipeline, (yield* refusalOf(renamed)).remedies[0].command)
    yield* renamed.run()
    expect(yield* logged).toBe("1 1 2")
  })

  it("changes only the names of members in JSON", () => {
    const { columns } = schemaOf([
      ["a", '"int64"'],
      ["list", "{type_name=list;item={type_name=struct;members=[{name=a;type=string}]}}"],
      ["dict", "{type_name=dict;key=string;value=string}"],
    ])
    const text = String.raw`{"@" : 12345678901234567890.10, "list":[{"@":"\"a\":{"},{"@":"a"}],"dict":{"a":"x"},"new":{"a":1}}`
    expect(renamedJson(text.replaceAll("@", "a"), columns, new Map([["a", "b"]]))).toBe(text.replaceAll("@", "b"))
  })
})

test("a migration converts the rows that an inbox retains, once all are read", function* () {
  yield* stopped
  const next = notesOf({ isNumber: true })
  const migrating = Engine.migrateTables(next.pipeline, { convert: { in: ({ text }) => ({ text: 10 * text }) } })
  expect((yield* Effect.flip(migrating)).message).toContain("has unread rows")
  yield* first.run()
  yield* killedAtEachWrite(() => migrating)
  yield* Changes.reset(next.pipeline)
  yield* Changes.dropTable(LOG)
  yield* next.run()
  expect(yield* logged).toBe("10 20")
})

test("an input cannot leave the code while its inbox has unread rows", function* () {
  const { pipeline, other, run } = notesOf({ hasOther: true })
  yield* run()
  expect(yield* refusalOf(first)).toBeUndefined()
  yield* (yield* Inbox.sender(pipeline)).send(other, { text: "x" })
  const { message, remedies } = yield* refusalOf(first)
  expect(message).toContain('The input "other" is gone, and its inbox has 1 unread row')
  yield* Changes.reset(first.pipeline, remedies.at(-1).command)
  expect(yield* refusalOf(first)).toBeUndefined()
})

describe("a sender", () => {
  const reasonOf = (sending) => Effect.map(Effect.flip(sending), ({ reason }) => reason)

  test("that is ahead of an input's rename loses no row, and one that is behind is refused", function* () {
    const [next, send] = [notesOf({ input: "note" }), yield* first.sender]
    yield* stopped
    yield* next.send("3")
    yield* killedAtEachWrite(() => Changes.rename(next.pipeline, { from: "in", to: "note" }))
    expect([yield* reasonOf(send("4")), yield* reasonOf(send("5"))]).toEqual(["UnknownOutcome", "Invalid"])
    yield* next.send("again", "one")
    yield* next.run()
    expect(yield* logged).toBe("1 2 3 4")
  })

  test("that outlives a pipeline's rename is refused", function* () {
    const send = yield* first.sender
    yield* stopped
    yield* Changes.rename(notesOf({ name: "memos" }).pipeline, { from: "notes", to: "memos" })
    expect((yield* Effect.flip(send("3"))).message).toContain('is now called "memos"')
  })

  test("that goes on throughout a move loses no row that was accepted", function* () {
    const [to, send, accepted] = [yield* MemoryStore.make, yield* first.sender, ["1", "2"]]
    yield* stopped
    let count = 2
    const sendNext = Effect.suspend(() => {
      const text = String(++count)
      return Effect.ignore(Effect.map(send(text), () => accepted.push(text)))
    })
    const commit = (...args) => Effect.andThen(sendNext, to.commit(...args))
    yield* killedAtEachWrite((world) => Changes.move(first.pipeline, { to: world.watched({ ...to, commit }) }))
    expect(accepted.length).toBeLessThan(count)
    const found = yield* Effect.provideService(Effect.andThen(first.run(), logged), Store.Store, to)
    // The first send that failed was in doubt.
    expect(found.split(" ").filter((text) => text !== String(accepted.length + 1))).toEqual(accepted)
  })

  test("is served again, with no memory of ids, by a store that a reset has started afresh", function* () {
    yield* stopped
    yield* Changes.move(first.pipeline, { to: yield* MemoryStore.make })
    yield* Changes.reset(first.pipeline)
    yield* first.send("3", "one")
    yield* first.run()
    expect(yield* logged).toBe("1 3")
  })

  test("that has been sent elsewhere does not keep another pipeline from the store", function* () {
    yield* stopped
    yield* Changes.move(first.pipeline, { to: yield* MemoryStore.make })
    const changes = yield* Changes.diff(notesOf({ name: "memos" }).pipeline)
    expect(changes.filter(({ isSafe }) => !isSafe)).toEqual([])
  })
})

describe("a reset", () => {
  test("says how many of an inbox's rows it cannot read again", function* () {
    yield* stopped
    yield* first.run(undefined, { retention: "1 second", millis: 20_000 })
    expect(yield* previewOf(first)).toContain('The inbox of "in" no longer has its first 2 rows')
  })

  test("of another pipeline deletes its inbox, and says so", function* () {
    yield* stopped
    const only = [{ kind: "pipeline", name: "notes" }]
    expect(yield* previewOf(notesOf({ name: "memos" }), { only })).toContain('2 rows in the inbox of "in", 1 of them')
    yield* first.run()
    expect(yield* logged).toBe("1")
  })

  test("from a time keeps the rows that an output has refused", function* () {
    yield* first.send("1")
    yield* first.run(EffectSink.layer(first.out, () => Effect.fail(new EffectSink.Refused({ message: "no" }))))
    yield* Changes.reset(first.pipeline, { from: START + 60_000 })
    expect(yield* Stream.runCollect(DeadLetters.list("notes"))).toMatchObject([{ kind: "output" }])
  })
})

test("a backlog keeps its rows and keys through a rename, a move and a reset, and guards its columns", function* () {
  const [tried, next, to] = [[], notesOf({ name: "memos" }), yield* MemoryStore.make]
  const sinkOf = (result) =>
    EffectSink.layer(first.out, ({ text }, { idempotencyKey }) =>
      Effect.suspend(() => (tried.push(`${text} ${idempotencyKey}`), result)),
    )
  yield* first.send("1")
  yield* first.run(sinkOf(Effect.fail("down")))
  yield* Changes.rename(next.pipeline, { from: "notes", to: "memos" })
  yield* Changes.move(next.pipeline, { to })
  yield* Effect.gen(function* () {
    yield* Changes.reset(next.pipeline, { from: START + 60_000 })
    expect((yield* refusalOf(notesOf({ name: "memos", isNumber: true }))).message).toContain("1 unpublished row")
    const [failed] = tried.splice(0)
    yield* next.run(sinkOf(Effect.void))
    expect(tried).toEqual([failed])
  }).pipe(Effect.provideService(Store.Store, to))
})

test("a sink's table that was dropped is not made again behind the positions", function* () {
  yield* stopped
  yield* Changes.dropTable(LOG)
  const { message, remedies } = yield* refusalOf(first)
  expect(message).toContain(`${LOG} has been dropped`)
  yield* Changes.reset(first.pipeline, remedies[1].command)
  yield* first.run()
  expect(yield* logged).toBe("2")
})
