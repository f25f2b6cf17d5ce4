import { create, toBinary } from "@bufbuild/protobuf"
import { TimestampSchema } from "@bufbuild/protobuf/wkt"
import { Column, Computation, OutputCollector, Payload, RuntimeContext, StateDescriptors } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { describe, expect, it } from "vitest"
import { Count, counter, withTable } from "./computations.ts"
import { batch, In, keyOf, message, Out, rowsOf, serve, type Setting, startJob } from "./support.ts"
import { map, schema } from "./worker/JobSpec.ts"
import { batchRequest, type Stored } from "./worker/request.ts"
import { any, composite, encodeRow, hex, type Row, uint } from "./worker/rows.ts"

/** Gives each message's accessor to `use`, and sends on any text that comes back. */
const using = (state: StateDescriptors.Any, use: (accessor: any, text: string) => Effect.Effect<unknown, unknown>) =>
  Computation.make("code", {
    inputs: [In],
    outputs: [Out],
    states: [state],
    onMessage: Effect.fnUntraced(function* (given) {
      const text = yield* use(yield* RuntimeContext.getState(state, given), given.payload.text!)
      if (typeof text === "string") yield* OutputCollector.addMessage(Out, { text })
    }),
  })

const shown = (read: (value: any) => unknown) => (accessor: any) =>
  Effect.map(accessor.get, (found: Option.Option<unknown>) =>
    Option.match(found, { onNone: () => "absent", onSome: (value) => String(read(value)) }),
  )

const byUser = (stored: Record<string, Stored>) => ({ load: (_: string, key: Row) => stored[key[1] as string] })

describe("external state", () => {
  it("shows each input its key's earlier writes, and replies with changed keys only", async () => {
    const job = await startJob(counter, withTable())
    const messages = [message("ann"), message("bob"), message("ann"), message("eve", "clear"), message("joe", "clear")]
    expect((await job.process(batch(messages, byUser({ ann: { count: 5n }, eve: { count: 1n } })))).changes).toEqual([
      { state: "/s", key: keyOf("ann"), value: { count: 7n } },
      { state: "/s", key: keyOf("bob"), value: { count: 1n } },
      { state: "/s", key: keyOf("eve"), value: null },
    ])
  })

  it("is absent where the row is all nulls, required columns or not", async () => {
    const job = await startJob(using(Count, shown(String)), withTable("{name = count; type = int64; required = %true}"))
    expect(rowsOf(await job.process(batch([message("ann")])))).toEqual([["absent"]])
  })

  it("binds columns by name to each request's schema, as a table gains one", async () => {
    const Pair = StateDescriptors.external("/s", { z: Column.Int8, a: Column.Int8 })
    const code = using(Pair, (state) => state.update(({ z, a }: any) => ({ z: z + 1, a: a * 2 })))
    const job = await startJob(code, withTable("{name = z; type = int8}; {name = a; type = int8}"))
    const given = batch([message("ann")], { load: () => ({ z: 10n, a: 20n, m: 30n }) })
    expect((await job.process(given)).changes[0].value).toEqual({ z: 11n, a: 40n })
    Object.assign(job.shape.tables, { "/s": schema("[{name=z;type=int8}; {name=a;type=int8}; {name=m;type=int8}]") })
    expect((await job.process(given)).changes[0].value).toEqual({ z: 11n, a: 40n, m: 30n })
  })

  it.each([
    ["yson", "11 0b", "{ b=1;a=2 }"],
    ["yson", "11 01", "#"],
    ["{type_name = list; item = uint8}", "12 08", "[1u; 2u]"],
    ["string", "10 03 ff 00 c3", ""],
    ["uint64", "04 ff ff ff ff ff ff ff ff ff 01", ""],
    ["double", "05 00 00 00 00 00 00 00 80", ""],
    ["double", "05 01 00 00 00 00 00 f0 ff", ""],
    // YTsaurus keeps a float as the double that it was given: here 0.1.
    ["float", "05 9a 99 99 99 99 99 b9 3f", ""],
  ])("passes a column of %s that the code does not name through, byte for byte", async (type, head, text) => {
    const other = `{name = other; type_v3 = {type_name = optional; item = ${type}}}`
    const job = await startJob(counter, withTable(`{name = count; type = int64}; ${other}`))
    const row = (count: string) => Buffer.concat([hex(`00 02 00 03 ${count} 01 ${head}`), Buffer.from(text)])
    const request = batchRequest(job.shape, batch([message("ann")]))
    request.external_states[0].items[0].state = row("02")
    const { data } = await job.connection.call("ProcessBatch", { ...request, ...job.ids })
    expect(data.external_states[0].items[0].state).toEqual(row("04"))
  })

  it("keeps a wide table's other columns under a payload of fewer", async () => {
    const names = Array.from({ length: 300 }, (_, index) => `c${index}`)
    const narrow = Payload.fromRow(schema("[{name = c7; type = string}]"), ["new"])
    const code = using(StateDescriptors.external("/s"), (state) => state.set(narrow))
    const job = await startJob(code, withTable(names.map((name) => `{name = ${name}; type = string}`).join(";")))
    const stored = Object.fromEntries(names.map((name) => [name, name]))
    const { changes } = await job.process(batch([message("ann")], { load: () => stored }))
    expect(changes[0].value).toEqual({ ...stored, c7: "new" })
  })

  const Loose = StateDescriptors.external("/s", { value: Column.Yson })
  const Text = StateDescriptors.external("/s", { value: Column.String })
  const attributed = new Yson.Attributed(map("a = 1"), "x")

  it.each([
    ["lacks a column of the code's", counter, "{name = total; type = int64}", /"\/s".*no column "count"/],
    ["has a column in another type", counter, "{name = count; type = uint64}", /"count" is uint64/],
    [
      "requires a column that the code does not name",
      counter,
      "{name = count; type = int64}; {name = more; type = int8; required = %true}",
      /"more": a value is required/,
    ],
    [
      "would get attributes at the top of a value",
      using(Loose, (state) => state.set({ value: attributed })),
      "{name = value; type = any}",
      /"\/s".*user="ann".*"value".*attributes/,
    ],
    [
      "would get a value above 16 MiB",
      using(Text, (state) => state.set({ value: "x".repeat(16 * 1024 ** 2 + 1) })),
      "{name = value; type = string}",
      /"\/s".*user="ann".*"value".*16 MiB/,
    ],
  ])("is an error if the table %s", async (_, code, columns, cause) => {
    await expect((await startJob(code, withTable(columns))).process(batch([message("ann")]))).rejects.toThrow(cause)
  })

  it("is an error if the worker's row has the wrong width", async () => {
    const job = await startJob(counter, withTable())
    const request = batchRequest(job.shape, batch([message("ann")]))
    request.external_states[0].items[0].state = encodeRow([1n, 2n])
    await expect(job.connection.call("ProcessBatch", { ...request, ...job.ids })).rejects.toThrow(/"\/s".*has 2 values/)
  })

  it("cannot be written for a key that is not in the batch", async () => {
    let kept: any
    const stale = await startJob(
      using(Count, (state) => (kept ??= state).set({ count: 1 })),
      withTable(),
    )
    await stale.process(batch([message("ann")]))
    await expect(stale.process(batch([message("bob")]))).rejects.toThrow("only while their handler is running")

    const forging = Computation.make("code", {
      inputs: [In],
      states: [Count],
      onMessage: (given) => RuntimeContext.getState(Count, { ...given, key: { user: "eve" } } as never),
    })
    await expect((await startJob(forging, withTable())).process(batch([message("ann")]))).rejects.toThrow("the very")
  })
})

describe("internal state", () => {
  const Raw = StateDescriptors.raw("raw")
  const spec = "parameters = {internal_states = [raw]}"
  const append = using(Raw, (state, text) =>
    Effect.flatMap(
      state.getOrElse(() => hex("")),
      (old: any) => state.set(text ? Buffer.concat([old, hex(text)]) : hex("")),
    ),
  )

  it.each(["transform", "transformSource"] as const)("of a %s holds any bytes, and is reset by none", async (kind) => {
    const job = await startJob(append, { kind, spec })
    expect((await job.process(batch([message("ann", "ff")]))).changes[0].value).toEqual(hex("ff"))
    const given = batch([message("ann", "00"), message("bob", "")], byUser({ ann: hex("c3"), bob: hex("01") }))
    expect((await job.process(given)).changes).toEqual([
      { state: "raw", key: keyOf("ann"), value: hex("c3 00") },
      { state: "raw", key: keyOf("bob"), value: null },
    ])
  })

  it("is an error if the spec does not declare it", async () => {
    await expect((await startJob(append)).process(batch([message("ann", "00")]))).rejects.toThrow("internal_states")
  })
})

describe("protobuf state", () => {
  const Time = StateDescriptors.externalProto("/s", TimestampSchema)
  const setting = (type = TimestampSchema.typeName as string) => ({ ...withTable(), tables: { "/s": type } })
  const at = (seconds: bigint) => create(TimestampSchema, { seconds })
  const bytesAt = (seconds: bigint) => Buffer.from(toBinary(TimestampSchema, at(seconds)))

  it("tells a message of no bytes from no message", async () => {
    const job = await startJob(
      using(
        Time,
        shown(({ seconds }) => seconds),
      ),
      setting(),
    )
    const given = batch([message("ann"), message("bob"), message("eve")], byUser({ ann: bytesAt(9n), bob: hex("") }))
    expect(rowsOf(await job.process(given))).toEqual([["9"], ["0"], ["absent"]])
  })

  it("is set, set to no bytes, and cleared", async () => {
    const job = await startJob(
      using(Time, (state, text) => (text ? state.set(at(BigInt(text))) : state.clear)),
      setting(),
    )
    const given = batch([message("ann", "7"), message("bob", "0"), message("eve")], byUser({ eve: hex("") }))
    expect((await job.process(given)).changes.map(({ value }) => value)).toEqual([bytesAt(7n), hex(""), null])
  })

  it.each([
    [using(Time, shown(String)), setting("other.Message"), "it holds other.Message"],
    [using(Time, shown(String)), withTable(), "it holds rows"],
    [counter, setting(), "the descriptor is for rows"],
  ])("is an error where the table holds something else (%#)", async (code, table, cause) => {
    await expect((await startJob(code, table)).process(batch([message("ann")]))).rejects.toThrow(cause)
  })
})

describe("joined state", () => {
  const Names = StateDescriptors.externalReadOnly("/names", { name: Column.String })
  const lookup = using(
    Names,
    shown(({ name }) => name),
  )
  const joinOn = (rule: string): Setting => ({
    spec: `external_state_joiners = {"/names" = {join_on = {${rule}}}}`,
    tables: { "/names": "[{name = name; type = string}; {name = age; type = int8}]" },
  })
  const override = (type: string, expression: string) =>
    joinOn(
      `key_schema_override = [{name = h; type = ${type}; expression = "${expression}"}; {name = text; type = string}]`,
    )

  it("is found by the input's key", async () => {
    const job = await startJob(lookup, joinOn(""))
    const given = batch([message("ann"), message("bob")], byUser({ ann: { name: "Ann", age: 30n } }))
    expect(rowsOf(await job.process(given))).toEqual([["Ann"], ["absent"]])
  })

  it.each([
    ["transform", "uint64", "farm_hash(text)", uint(1)],
    ["transformSource", "uint64", "farm_hash(text)", uint(1)],
    ["transform", "string", "to_base64(text)", "?"],
  ] as const)("of a %s is found by a key_schema_override with %s %s", async (kind, type, expression, computed) => {
    const job = await startJob(lookup, { ...override(type, expression), kind })
    const messages = ["x", "y"].map((text) => message("ann", text, { joins: { "/names": [computed, text] } }))
    expect(rowsOf(await job.process(batch(messages, byUser({ y: { name: "Y" } }))))).toEqual([["absent"], ["Y"]])
  })

  it("cannot be written", async () => {
    const job = await startJob(
      using(Names, (state) => state.set({ name: "x" })),
      joinOn(""),
    )
    await expect(job.process(batch([message("ann")]))).rejects.toThrow("read-only")
  })

  const Inner = StateDescriptors.internalReadOnly("/inner", StateDescriptors.raw("raw"))

  it.each<[string, Computation.Any, Setting, RegExp]>([
    ["in a Swift computation", lookup, { ...joinOn(""), kind: "swiftMap" }, /"\/names".*Swift/],
    [
      "from state_joiners",
      using(Inner, shown(String)),
      { spec: 'state_joiners = {"/inner" = {computation_id = other; state_name = "/raw"}}' },
      /"\/inner".*state_joiners/,
    ],
    [
      "under the name of another state",
      lookup,
      { ...joinOn(""), spec: `${joinOn("").spec}; external_state_managers = {"/names" = {}}` },
      /"\/names".*twice/,
    ],
  ])("%s stops the job at its start, and never reads as absent", async (_, code, setting, cause) => {
    await expect((await serve(code)).newJob(setting).start()).rejects.toThrow(cause)
  })
})

describe("a key", () => {
  it.each([
    ["uint64", "bigb_hash(user)", uint(5)],
    ["int64", "length(user) * is_prefix(user)", -5n],
    ["string", "concat(user, 'x')", "annx"],
    ["any", "make_list(user)", any("[annx]")],
    ["{type_name = list; item = string}", "split(user)", composite("[a; nn]")],
  ])("may have a column of %s that only the worker can compute", async (type, expression, computed) => {
    const column = `{name = computed; ${type.startsWith("{") ? "type_v3" : "type"} = ${type}; expression = "${expression}"}`
    const code = Computation.make("code", {
      inputs: [In],
      outputs: [Out],
      states: [Count],
      onMessage: Effect.fnUntraced(function* (given) {
        yield* (yield* RuntimeContext.getState(Count, given)).set({ count: 1 })
        yield* OutputCollector.addMessage(Out, { text: Object.keys(given.key.toRecord()).join() })
      }),
    })
    const table = withTable()
    const spec = `${table.spec}; group_by_schema = [${column}; {name = user; type = string}]`
    const job = await startJob(code, { ...table, spec })
    const outcome = await job.process(batch([message("ann", null, { key: [computed, "ann"] })]))
    expect(outcome.changes).toEqual([{ state: "/s", key: [computed, "ann"], value: { count: 1n } }])
    expect(rowsOf(outcome)).toEqual([["computed,user"]])
  })
})
