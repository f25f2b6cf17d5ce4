// The other tests lean on the test worker's checks, so here each is shown to catch its fault.
import { Server, ServerCredentials, type handleUnaryCall } from "@grpc/grpc-js"
import { describe, expect, it, onTestFinished } from "vitest"
import { batch, keyOf, message, type Setting, shapeOf } from "../support.ts"
import { Connection, newGuid } from "./Connection.ts"
import { decode, encode, type Proto, Status } from "./protocol.ts"
import { readReply } from "./reply.ts"
import { batchRequest } from "./request.ts"
import { any, encodeRow, hex, type Row } from "./rows.ts"
import { WorkerJob } from "./WorkerJob.ts"

const usual: Setting = {
  spec: `timer_streams = {timer = {}}; parameters = {internal_states = [inner]};
    external_state_managers = {"/s" = {}; "/proto" = {}}`,
  streams: { out: "[{name = n; type = int8; required = %true}; {name = extra; type = any}]" },
  tables: { "/s": "[{name = a; type = int64}; {name = b; type = int64}]", "/proto": "test.Message" },
}

const given = batch([message("ann", null, { id: "a" }), message("bob", null, { id: "b" })])

const output = (row: Row | Buffer = [1n, null], rest?: Proto) => ({
  message_id: Buffer.from("1"),
  system_timestamp: 0,
  stream_spec_id: 0,
  payload: Buffer.isBuffer(row) ? row : encodeRow(row),
  ...rest,
})
const parents = (...ids: Array<string>) => ({ parent_ids: ids.map((id) => Buffer.from(id)) })
const group = (rest: Proto) => ({ output: [{ ...parents("a"), messages: [output()], ...rest }] })
const sending = (...args: Parameters<typeof output>) => group({ messages: [output(...args)] })
const item = (rest?: Proto) => ({ key: encodeRow(keyOf("ann")), reset: false, state: encodeRow([1n, 2n]), ...rest })
const external = (rest: Proto, name = "/s") => ({ external_states: [{ name, items: [item(rest)] }] })
const timers = [{ trigger_timestamp: 5000 }]

const read = (data: Proto, setting?: Setting) => {
  const shape = shapeOf({ ...usual, ...setting })
  return readReply(shape, given, batchRequest(shape, given), decode("Data", encode("Data", data)))
}

/** A companion that gives every batch the same answer. */
const jobAgainst = async (answer: (request: Proto) => Proto) => {
  const server = new Server()
  const requests: Array<Proto> = []
  const handle: handleUnaryCall<Proto, Proto> = ({ request }, respond) => {
    requests.push(request)
    respond(null, { ...request, metrics: { allocated_bytes: 0, cpu_time_ns: 0 }, status: 0, ...answer(request) })
  }
  server.register(
    "/NYT.NFlow.NProto.NCompanion.CompanionService/ProcessBatch",
    handle,
    (reply) => encode("RspProcessBatch", reply),
    (bytes) => decode("ReqProcessBatch", bytes),
    "unary",
  )
  const port = await new Promise<number>((resolve) =>
    server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (_, bound) => resolve(bound)),
  )
  const connection = new Connection(() => port)
  onTestFinished(() => (connection.close(), server.forceShutdown()))
  return { job: new WorkerJob(connection, "any", shapeOf()), requests }
}

describe("the test worker", () => {
  it("takes a reply that keeps the rules", () => {
    expect(read({ ...group({ timers }), ...external({}) })).toMatchObject({
      groups: [{ messages: [{ row: [1n, null], eventTime: 1000 }], timers: [{ stream: "timer", key: keyOf("ann") }] }],
      changes: [{ state: "/s", value: { a: 1n, b: 2n } }],
    })
  })

  it.each<[string, Proto, Setting?]>([
    ["not an input of the batch", group(parents("c"))],
    ["no parent that it may depend on", group(parents())],
    ["no parent that it may depend on", group({}), { spec: "streams_dependency = {out = []}" }],
    ["several parents", group(parents("a", "b")), { kind: "swiftMap" }],
    ["swiftMap computation sets a timer", group({ timers }), { kind: "swiftMap" }],
    ["transformSource computation sets a timer", group({ timers, messages: [] }), { kind: "transformSource" }],
    ["do not have one key", group({ timers, ...parents("a", "b") })],
    ["names no timer stream", group({ timers }), { spec: "timer_streams = {a = {}; b = {}}" }],
    ["not a time in seconds", group({ timers: [{ trigger_timestamp: 0 }] })],
    ["distribute is not as long", group({ messages: [output(), output()], distribute: [true] })],
    ["suffixes is not as long", group({ messages: [output(), output()], suffixes: [{}] })],
    ["suffix has no text", group({ suffixes: [{ mode: 2 }] })],
    ["lacks the required message_id", sending(undefined, { message_id: undefined })],
    ["is not an output's", sending(undefined, { stream_spec_id: 3 })],
    ["out of range", sending(undefined, { event_timestamp: 1_700_000_000_000 })],
    ["has 1 values", sending([1n])],
    ["id is not its position", sending(hex("00 02 01 03 02 00 02"))],
    ["required column n is null", sending([null, null])],
    ["has the type code 16", sending(["1", null])],
    ["outside the range of int8", sending([128n, null])],
    ["attributes at its top", sending([1n, any("<a=1>2")])],
    ["too big", sending([1n, any(`"${"x".repeat(16 * 1024 ** 2 - 100)}"`)])],
    ["has 3 values", external({ state: encodeRow([1n, 2n, 3n]) })],
    ["a key that no input has", external({ key: encodeRow(keyOf("eve")) })],
    ["empty and not reset", external({ state: undefined })],
    ["empty and not reset", { internal_states: [{ name: "inner", items: [item({ state: hex("") })] }] }],
    ["lacks the required reset", external({ reset: undefined })],
    ["is not declared", external({}, "/other")],
    ["another format", external({}, "/proto")],
  ])("refuses: %s", (broken, data, setting) => {
    expect(() => read(data, setting)).toThrow(broken)
  })

  it.each([
    ["the request_id is not the request's", { request_id: newGuid() }],
    ["lacks the required metrics", { metrics: undefined }],
    ["has the status 1", { status: Status.error }],
  ])("refuses: %s", async (broken, answer) => {
    const { job } = await jobAgainst(() => answer)
    await expect(job.process(given)).rejects.toThrow(broken)
  })

  it("sends a batch three times at most, each with a new id, and from the second with the job", async () => {
    const { job, requests } = await jobAgainst(() => ({ status: Status.jobNotFound }))
    await expect(job.process(given)).rejects.toThrow("has the status 2")
    expect(requests.map(({ job_info }) => job_info !== undefined)).toEqual([false, true, true])
    expect(new Set(requests.map(({ request_id }) => request_id.first)).size).toBe(3)
  })
})
