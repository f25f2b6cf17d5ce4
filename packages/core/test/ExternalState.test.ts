import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import {
  Column,
  Computation,
  Key,
  type Keyed,
  OutputCollector,
  Payload,
  RuntimeContext,
  type StateAccessor,
  StateDescriptors,
  UnixTime,
} from "../src/index.ts"
import {
  Counter,
  Event,
  event,
  type Given,
  handling,
  NOTHING,
  results,
  run,
  TABLE,
  time,
  timer,
  Total,
  Untyped,
} from "./batches.ts"
import { refusal, schemaOf } from "./support.ts"

const setting = (descriptor: StateDescriptors.Any, value: unknown): Computation.Computation<unknown> =>
  handling(function* (message) {
    yield* (yield* RuntimeContext.getState(descriptor, message)).set(value)
  })

const clearing = handling(function* (message) {
  yield* (yield* RuntimeContext.getState(Counter, message)).clear
})

describe("the requirement", () => {
  it("R3: one descriptor serves every key and every batch", async () => {
    const JoinState = StateDescriptors.external("/state")
    const write = setting(JoinState, Payload.make(TABLE, { count: 1 }))
    expect(JoinState.name).toBe("/state")
    expect((await run(write, { messages: [event("a"), event("b")] })).changes).toEqual({ a: [null, 1], b: [null, 1] })
    expect((await run(write, { messages: [event("c")] })).changes).toEqual({ c: [null, 1] })
  })

  it.each([
    ["join-state", 'must start with "/", as in "/join-state"'],
    ["", "is empty"],
    ["/", 'must not end with "/"'],
    ["/join/", 'must not end with "/"'],
    ["/a//b", 'must not contain "//"'],
    ["//home/table", 'must not contain "//"'],
  ])("R4: the name %j is IllegalArgument when the descriptor is made", (name, reason) => {
    expect(refusal(() => StateDescriptors.external(name))).toBe(`The state name "${name}" ${reason}`)
  })

  it("R4: the same name must be declared in the spec", async () => {
    expect((await run(setting(StateDescriptors.external("/stat/e"), null))).failures).toEqual([
      `a1: IllegalArgument: Computation "count", state "/stat/e": it is not declared in the computation's external_state_managers. Did you mean "/state"?`,
    ])
  })

  it("R5: the context gives the accessor for the key of a message or of a timer", async () => {
    const double = Effect.fnUntraced(function* (keyed: Keyed) {
      const context: RuntimeContext.StatefulContext = yield* RuntimeContext.RuntimeContext
      const state = yield* context.getState(Counter, keyed)
      yield* state.set({ count: (yield* state.getOrDefault).count! * 2 })
    })
    const computation = Computation.make("count", {
      inputs: [Event],
      states: [Counter],
      onMessage: double,
      onTimer: double,
    })
    const outcome = await run(computation, { timers: [timer("b")], stored: { a: [null, 1], b: [null, 10] } })
    expect(outcome.changes).toEqual({ a: [null, 2], b: [null, 20] })
  })

  it.each(["state", "/state"])("R5: getExternalStateAccessor takes the name %j, and shares the row", async (name) => {
    const seen = await results(function* (message) {
      const byName = yield* RuntimeContext.getExternalStateAccessor(name, message)
      yield* (yield* RuntimeContext.getState(Counter, message)).set({ count: 3 })
      return (yield* byName.getOrDefault).get("count")
    })
    expect(seen).toEqual([3])
  })

  it("R6: get gives the row as a Payload, or nothing", async () => {
    const seen = await results(
      function* (message) {
        const row = yield* (yield* RuntimeContext.getState(Untyped, message)).get
        return Option.map(row, (payload) => [payload.get("note", Column.String), payload.get("count", Column.Int64)])
      },
      { messages: [event("a"), event("b")], stored: { a: ["kept", 7] } },
    )
    expect(seen).toEqual([Option.some(["kept", 7n]), Option.none()])
  })

  it("R7: getOrDefault gives the row, or an empty Payload with the state's schema", async () => {
    const seen = await results(
      function* (message) {
        return yield* (yield* RuntimeContext.getState(Untyped, message)).getOrDefault
      },
      { messages: [event("a"), event("b")], stored: { a: ["kept", 7] } },
    )
    expect(seen.map((row) => row.toRecord())).toEqual([
      { note: "kept", count: 7 },
      { note: null, count: null },
    ])
    expect(seen[1].schema).toEqual(TABLE)
  })

  it("R8: a row is changed through its builder, and nothing is stored without set", async () => {
    const computation = handling(function* (message) {
      const state = yield* RuntimeContext.getState(Untyped, message)
      const changed = (yield* state.getOrDefault).toBuilder().set("count", 8).finish()
      if (message.payload.id === "a") yield* state.set(changed)
    })
    const given = { messages: [event("a"), event("b"), event("c")], stored: { a: ["kept", 7], b: ["kept", 7] } }
    expect(await run(computation, given)).toEqual({ ...NOTHING, changes: { a: ["kept", 8] } })
  })

  it("R9: clear deletes the row, with the columns that the descriptor does not name", async () => {
    expect(await run(clearing, { stored: { a: ["gone", 7] } })).toEqual({ ...NOTHING, changes: { a: null } })
  })

  it("R9: writing an empty row deletes the row", async () => {
    expect((await run(setting(Untyped, Payload.empty(TABLE)), { stored: { a: ["gone", 7] } })).changes).toEqual({
      a: null,
    })
    expect((await run(setting(Counter, { count: null }), { stored: { a: [null, 7] } })).changes).toEqual({ a: null })
  })

  it("R9: a stored row of nulls is absent", async () => {
    const stored = { a: [null, null] }
    const seen = await results(
      function* (message) {
        return yield* (yield* RuntimeContext.getState(Counter, message)).get
      },
      { stored },
    )
    expect(seen).toEqual([Option.none()])
    expect(await run(clearing, { stored })).toEqual(NOTHING)
  })

  it("R18: onMessage and onTimer add messages and timers", async () => {
    const computation = Computation.make("count", {
      inputs: [Event],
      outputs: [Total],
      key: { id: Column.String.required },
      onMessage: (message) => OutputCollector.addTimer(UnixTime.add(message.eventTime, "10 seconds"), time(950)),
      onTimer: ({ key, trigger }) => OutputCollector.addMessage(Total, { id: key.id, amount: trigger }),
    })
    expect(await run(computation, { timers: [timer("b")] })).toEqual({
      ...NOTHING,
      timers: [{ streamId: "timer", key: "a", triggerMillis: 1_010_000, eventMillis: 950_000 }],
      messages: [{ streamId: "total", row: ["b", 1010], eventMillis: 900_000 }],
    })
  })
})

describe("a state's accessor", () => {
  it("keeps the columns that the value does not name", async () => {
    const stored = { a: ["kept", 7] }
    const narrow = Payload.make(schemaOf("{name=count; type=int32}"), { count: 8 })
    expect((await run(setting(Counter, { count: 8 }), { stored })).changes).toEqual({ a: ["kept", 8] })
    expect((await run(setting(Counter, { count: null }), { stored })).changes).toEqual({ a: ["kept", null] })
    expect((await run(setting(Untyped, narrow), { stored })).changes).toEqual({ a: ["kept", 8] })
  })

  it("lets the last of set and clear win, and brings back nothing that was cleared", async () => {
    const computation = handling(function* (message) {
      const state = yield* RuntimeContext.getState(Counter, message)
      yield* state.set({ count: 1 })
      yield* state.clear
      expect([yield* state.get, yield* state.getOrDefault]).toEqual([Option.none(), { count: null }])
      if (message.payload.id === "a") yield* state.set({ count: 2 })
    })
    const given = { messages: [event("a"), event("b"), event("c")], stored: { a: ["gone", 7], b: ["gone", 7] } }
    expect(await run(computation, given)).toEqual({ ...NOTHING, changes: { a: [null, 2], b: null } })
  })

  it("reports no change for a row that is set to what it was", async () => {
    expect(await run(setting(Counter, { count: 7 }), { stored: { a: ["kept", 7] } })).toEqual(NOTHING)
  })

  it("does nothing until its effects are run", async () => {
    const seen = await results(function* (message) {
      const state = yield* RuntimeContext.getState(Counter, message)
      const read = state.getOrDefault
      yield* state.set({ count: 1 })
      void [state.set({ count: 2 }), state.clear]
      return yield* read
    })
    expect(seen).toEqual([{ count: 1 }])
  })

  it("shows a column's default for an absent row, which stays absent", async () => {
    const seen = await results(function* (message) {
      const state = yield* RuntimeContext.getState(
        StateDescriptors.external("/state", { count: Column.Int32.withDefault(5) }),
        message,
      )
      return [yield* state.getOrDefault, yield* state.get]
    })
    expect(seen).toEqual([[{ count: 5 }, Option.none()]])
  })

  it("F9: keeps the rows of the keys 2^53, 2^53 + 1 and 2^64 - 1 apart, and exact", async () => {
    const keys = Result.getOrThrow(Key.layout(schemaOf("{name=id; type=uint64}")))
    const Wide = StateDescriptors.external("/state", { copy: Column.Uint64 })
    const computation = handling(function* (message) {
      yield* (yield* RuntimeContext.getState(Wide, message)).set({ copy: message.key.get("id", Column.Uint64) })
    })
    const ids = [2n ** 53n, 2n ** 53n + 1n, 2n ** 64n - 1n]
    const messages = ids.map((id) => ({ ...event("a"), key: keys.fromPlain([id]) }))
    const { changes } = await run(computation, { setup: { keySchema: keys.schema }, table: Wide.schema!, messages })
    expect(changes).toEqual(Object.fromEntries(ids.map((id) => [id, [id]])))
  })

  const nested = { list: Column.List(Column.Int8.required), bytes: Column.Bytes }
  const Nested = StateDescriptors.external("/state", nested)

  it("F10: changing a list or bytes in place stores nothing, and changes no later read", async () => {
    const computation = handling(function* (message) {
      const state = yield* RuntimeContext.getState(Nested, message)
      const { list, bytes } = yield* state.getOrDefault
      ;(list as Array<number>).push(2)
      bytes!.fill(0)
      expect(yield* state.getOrDefault).toEqual({ list: [1], bytes: Uint8Array.of(0x61) })
    })
    const given = {
      table: Nested.schema!,
      messages: [event("a"), event("a", 2)],
      stored: { a: Object.freeze(["[1;]", "a"]) },
    }
    expect(await run(computation, given)).toEqual(NOTHING)
  })

  it("F10: changing a value after set changes nothing that is stored", async () => {
    const computation = handling(function* (message) {
      const value = { list: [1], bytes: Uint8Array.of(0x61) }
      yield* (yield* RuntimeContext.getState(Nested, message)).set(value)
      value.list.push(2)
      value.bytes.fill(0)
    })
    expect((await run(computation, { table: Nested.schema! })).changes).toEqual({ a: ["[1;]", "a"] })
  })

  it.each(["__proto__", "constructor", "toString", 'a"b', "a'b`${c}\\", "a\nb\u2028", "0", "row"])(
    "reads and writes a column named %j",
    async (name) => {
      const Odd = StateDescriptors.external("/state", { [name]: Column.Int32, other: Column.Int32 })
      const computation = handling(function* (message) {
        const state = yield* RuntimeContext.getState(Odd, message)
        const row = yield* state.getOrDefault
        const record = (yield* (yield* RuntimeContext.getState(Untyped, message)).getOrDefault).toRecord()
        expect([Object.entries(row), Object.entries(record)]).toEqual(
          Array(2).fill([
            [name, 1],
            ["other", 2],
          ]),
        )
        yield* state.set(message.payload.id === "a" ? { ...row, [name]: 3 } : { other: 4 })
      })
      const given = { table: Odd.schema!, messages: [event("a"), event("b")], stored: { a: [1, 2], b: [1, 2] } }
      expect(await run(computation, given)).toEqual({ ...NOTHING, changes: { a: [3, 2], b: [null, 4] } })
    },
  )

  it.each<[string, StateDescriptors.Any, unknown, Given?]>([
    ['There is no column "cont". Did you mean "count"?', Counter, { cont: 1 }],
    ['There is no column "note". Known: "count".', Counter, { count: 1, note: "x" }],
    ['Column "count": expected an integer (int32), got the string "1"', Counter, { count: "1" }],
    ["expected a row, as an object with a field for each column, got null", Counter, null],
    ["expected a row as a plain object, got a Payload", Counter, Payload.empty(TABLE)],
    ["expected a Payload, got an object", Untyped, { count: 1 }],
    [
      'Column "count" is int32, but the code has it as string.',
      Untyped,
      Payload.empty(schemaOf("{name=count; type=string}")),
    ],
    [
      'Column "note": a value is required',
      Counter,
      { count: 1 },
      { table: schemaOf("{name=count; type=int32}; {name=note; type_v3=string}") },
    ],
  ])("refuses a value, naming the state and the key: %s", async (message, descriptor, value, given) => {
    expect(await run(setting(descriptor, value), given)).toEqual({
      ...NOTHING,
      failures: [`a1: IllegalArgument: Computation "count", state "/state", key (id="a"): ${message}`],
    })
  })

  it("is IllegalState where a stored value does not fit the code's column", async () => {
    const Seen = StateDescriptors.external("/state", { at: Column.UnixTime })
    const computation = handling(function* (message) {
      yield* (yield* RuntimeContext.getState(Seen, message)).get
    })
    expect((await run(computation, { table: Seen.schema!, stored: { a: [1_714_215_000_000] } })).failures).toEqual([
      expect.stringContaining(
        'IllegalState: Computation "count", state "/state", key (id="a"): Column "at": 1714215000000 looks like milliseconds',
      ),
    ])
  })

  it("is refused where the table lacks a column of the descriptor", async () => {
    expect((await run(clearing, { table: schemaOf("{name=counts; type=int32}") })).failures).toEqual([
      'a1: IllegalArgument: Computation "count", state "/state": There is no column "count". Did you mean "counts"?',
    ])
  })

  it("is IllegalState where the state was not loaded", async () => {
    expect((await run(clearing, { states: new Map() })).failures).toEqual([
      'a1: IllegalState: Computation "count", state "/state": it is declared, but was not loaded for this batch',
    ])
  })

  it("is refused for a copy of a message, and for a message of another call", async () => {
    const [earlier] = await results(function* (message) {
      return message
    })
    for (const keyed of [earlier, { ...earlier }, null as never]) {
      const computation = handling(function* () {
        yield* RuntimeContext.getState(Counter, keyed)
      })
      expect((await run(computation)).failures).toEqual([
        'a1: IllegalArgument: Computation "count": expected the very message or timer that the handler was called with',
      ])
    }
  })

  it("is IllegalState once its batch has ended", async () => {
    const [state]: Array<StateAccessor<{ readonly count: number | null }>> = await results(function* (message) {
      return yield* RuntimeContext.getState(Counter, message)
    })
    for (const use of [state.get, state.getOrDefault, state.set({ count: 1 }), state.clear]) {
      expect(String(Effect.runSync(Effect.flip<unknown, unknown, never>(use)))).toMatch(
        /^IllegalState: State and output can be used only while/,
      )
    }
  })
})

describe("a typed descriptor", () => {
  it("needs columns, none of them required", () => {
    expect(refusal(() => StateDescriptors.external("/s", {}))).toBe('State "/s": it needs at least one column')
    expect(refusal(() => StateDescriptors.external("/s", { a: Column.Int8.required as never }))).toBe(
      'State "/s": column "a" cannot be required, as the row may be absent; try .withDefault(…)',
    )
  })
})
