import { Column, Computation, FlowStreams, OutputCollector, RuntimeContext, UnixTime } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { echo } from "./computations.ts"
import { batch, In, input, keyOf, message, Out, rowsOf, type Setting, startJob } from "./support.ts"
import { batchRequest } from "./worker/request.ts"
import { any, uint } from "./worker/rows.ts"

type Given = Computation.MessageOf<typeof In, unknown>

/** A batch handler, free of the compiler's checks. */
const handling = (onMessages: (messages: ReadonlyArray<Given>) => Effect.Effect<unknown, unknown, unknown>) =>
  Computation.make("code", { inputs: [In], outputs: [Out], onMessages: onMessages as never })

const send = (text: string | null, options?: OutputCollector.MessageOptions) =>
  OutputCollector.addMessage(Out, { text }, options)

const later = UnixTime.make(5000)
const timers: Setting = { spec: "timer_streams = {timer = {}}" }
const two = () => batch([message("ann", "a", { eventTime: 900 }), message("bob", "b", { eventTime: 800 })])

describe("outputs", () => {
  it.each(["transform", "swiftMap", "swiftSource", "transformSource"] as const)(
    "of a %s have their input as their parent",
    async (kind) => {
      const given = two()
      expect((await (await startJob(echo, { kind })).process(given)).groups).toMatchObject([
        { parents: [given.messages[0]], messages: [{ stream: "out", row: ["a"], eventTime: 900 }] },
        { parents: [given.messages[1]], messages: [{ stream: "out", row: ["b"], eventTime: 800 }] },
      ])
    },
  )

  it("name a parent whose id is not UTF-8 by the same bytes", async () => {
    const given = message("ann", "a", { id: "\udcff\u0000\udc80" })
    expect((await (await startJob(echo)).process(batch([given]))).groups[0].parents).toEqual([given])
  })

  it("come from messages, then timers, then visits, under the batch's watermarks", async () => {
    const code = Computation.make("code", {
      inputs: [In],
      outputs: [Out],
      key: { user: Column.String },
      onMessage: () => Effect.flatMap(RuntimeContext.getEpochInputEventWatermark, (time) => send(`watermark ${time}`)),
      onTimer: ({ key, streamId, trigger }) => send(`${streamId} ${key.user} ${trigger}`),
      onVisit: ({ key, streamId }) => send(`${streamId} ${key.user}`),
    })
    const job = await startJob(code, {
      spec: "timer_streams = {t = {}}; key_visitor_streams = {v = {}}; streams_dependency = {out = [in; t; v]}",
    })
    const given = batch([message("ann")], {
      visits: [input("v", "eve")],
      timers: [{ ...input("t", "bob"), trigger: 1500 }],
      watermarks: { in: 2n ** 64n - 1n, t: 700 },
    })
    expect(rowsOf(await job.process(given))).toEqual([["watermark 700"], ["t bob 1500"], ["v eve"]])
  })

  it("set timers in the stream that they name, for their parent's key", async () => {
    const code = handling((given) =>
      Effect.andThen(
        OutputCollector.addTimer({ trigger: later, streamId: "b", parents: [given[0], given[0]] }),
        OutputCollector.addTimer({ trigger: later, streamId: "a", parents: given[1], eventTime: UnixTime.make(7) }),
      ),
    )
    const { groups } = await (await startJob(code, { spec: "timer_streams = {a = {}; b = {}}" })).process(two())
    expect(groups.flatMap((group) => group.timers)).toEqual([
      { stream: "b", key: keyOf("ann"), trigger: 5000, eventTime: 900 },
      { stream: "a", key: keyOf("bob"), trigger: 5000, eventTime: 7 },
    ])
  })

  it("have a distribute flag and an id suffix each, if one of them has", async () => {
    const options: Array<OutputCollector.MessageOptions> = [
      {},
      { distribute: false },
      { idSuffix: "payloadHash" },
      { idSuffix: { text: "ключ" } },
      {},
    ]
    const code = handling(() => Effect.forEach(options, (each) => send("x", each)))
    const { groups } = await (await startJob(code, { kind: "swiftSource" })).process(batch([message("ann")]))
    expect(groups[0].messages.map(({ distribute, suffix }) => [distribute, suffix])).toEqual([
      [true, "sequenceNumber"],
      [false, "sequenceNumber"],
      [true, "payloadHash"],
      [true, { text: "ключ" }],
      [true, "sequenceNumber"],
    ])
  })

  it("of a Swift map may have several parents if the spec relaxes its guarantees", async () => {
    const spec = "parameters = {allow_batching_with_relaxed_guarantees = %true}"
    const job = await startJob(
      handling(() => send("x")),
      { kind: "swiftMap", spec },
    )
    expect((await job.process(two())).groups).toMatchObject([
      { parents: { length: 2 }, messages: [{ eventTime: 800 }] },
    ])
  })

  it("of a source follow stream numbers and schemas that change with each batch", async () => {
    const Other = FlowStreams.typed("other", { text: Column.String })
    const code = Computation.make("code", {
      inputs: [In, Other],
      outputs: [Out],
      onMessage: ({ streamId, payload }) => send(`${streamId} ${payload.text}`),
    })
    const job = await startJob(code, {
      kind: "swiftSource",
      spec: "source_streams = {in = {}; other = {}}",
      streams: { other: "[{name = offset; type = uint64}; {name = text; type = string}]" },
    })
    const key = ["queue", uint(3), any("[1]")]
    const [first, second] = [message("", "a", { key }), message("", "", { key, stream: "other", row: [uint(1), "b"] })]
    expect(rowsOf(await job.process(batch([first])))).toEqual([["in a"]])
    expect(rowsOf(await job.process(batch([second, first])))).toEqual([["other b"], ["in a"]])
    expect(rowsOf(await job.process(batch([second])))).toEqual([["other b"]])
  })

  it("follow an input in an earlier version of its schema, unless a column has changed its type", async () => {
    const job = await startJob(echo)
    const sendUnder = (type: string, row: Array<string | bigint>) => {
      const request = batchRequest(job.shape, batch([message("ann", null, { row })]))
      request.messages[0].message.stream_spec_id = 1n
      const earlier = { stream_id: "in", stream_spec_id: 1n, schema: Buffer.from(`[{name = text; type = ${type}}]`) }
      return job.connection.call("ProcessBatch", { ...request, ...job.ids, streams: [...job.info.streams, earlier] })
    }
    expect((await sendUnder("string", ["old"])).data.output[0].messages[0].payload.toString()).toContain("old")
    await expect(sendUnder("int64", [1n])).rejects.toThrow(/column "text".*int64/)
  })

  it("may be nearly 16 MiB", async () => {
    const job = await startJob(handling(() => send("x".repeat(16 * 1024 ** 2 - 8192))))
    expect(rowsOf(await job.process(batch([message("ann")])))[0][0]).toHaveLength(16 * 1024 ** 2 - 8192)
  })
})

describe("the companion answers with an error, and not with a reply that would harm the worker, to", () => {
  const addTimer = () => OutputCollector.addTimer(later)
  const Loose = FlowStreams.typed("out", { text: Column.Yson })
  const attributed = new Yson.Attributed(new Map([["a", 1n]]), "x")

  it.each<[string, Parameters<typeof handling>[0], RegExp, Setting?]>([
    ["a made-up parent", ([first]) => send("x", { parents: { ...first } }), /the very message/],
    ["no parent", () => send("x", { parents: [] }), /at least one parent/],
    [
      "a parent that is no dependency",
      () => send("x"),
      /streams_dependency/,
      { spec: "streams_dependency = {out = []}" },
    ],
    ["a timer with parents of two keys", addTimer, /a timer has one key/, timers],
    [
      "a timer with no stream among two",
      addTimer,
      /several timer streams/,
      { spec: "timer_streams = {a = {}; b = {}}" },
    ],
    ["a timer in milliseconds", () => OutputCollector.addTimer(1.7e12 as never), /milliseconds/, timers],
    ["a timer from a Swift map", addTimer, /sets a timer/, { ...timers, kind: "swiftMap" }],
    ["a timer from a Swift source", addTimer, /sets a timer/, { ...timers, kind: "swiftSource" }],
    ["a timer from a transform source", addTimer, /sets a timer/, { ...timers, kind: "transformSource" }],
    ["several parents in a Swift map", () => send("x"), /has 2 parents/, { kind: "swiftMap" }],
    ["several parents in a Swift source", () => send("x"), /has 2 parents/, { kind: "swiftSource" }],
    ["an event time after 2099", () => send("x", { eventTime: 5e9 as never }), /after the year 2099/],
    ["an empty id suffix", () => send("x", { idSuffix: { text: "" } }), /idSuffix/],
    ["an output to an input", () => OutputCollector.addMessage(In, { user: "", text: "" }), /no output stream "in"/],
    ["a message of 16 MiB", () => send("x".repeat(16 * 1024 ** 2)), /"out".*16 MiB/],
    ["a message that its ids take past 16 MiB", () => send("x".repeat(16 * 1024 ** 2 - 64)), /"out".*16 MiB/],
    [
      "a null in a required column",
      () => send(null),
      /"text": a value is required/,
      { streams: { out: "[{name = text; type = string; required = %true}]" } },
    ],
    [
      "a required column that the code does not know",
      () => send("x"),
      /"more": a value is required/,
      { streams: { out: "[{name = text; type = string}; {name = more; type = int8; required = %true}]" } },
    ],
    [
      "a column of another type",
      () => send("x"),
      /"text" is int64/,
      { streams: { out: "[{name = text; type = int64}]" } },
    ],
    [
      "attributes at the top of an any value",
      () => OutputCollector.addMessage(Loose, { text: attributed }),
      /"out".*"text".*attributes/,
      { streams: { out: "[{name = text; type = any}]" } },
    ],
  ])("%s", async (_, handler, cause, setting) => {
    const job = await startJob(handling(handler), setting)
    await expect(job.process(two())).rejects.toMatchObject({ code: 13, details: expect.stringMatching(cause) })
  })

  it("a parent from an earlier batch", async () => {
    let kept: Given | undefined
    const job = await startJob(handling(([first]) => send("x", { parents: (kept ??= first) })))
    await job.process(two())
    await expect(job.process(two())).rejects.toThrow("the very message")
  })
})
