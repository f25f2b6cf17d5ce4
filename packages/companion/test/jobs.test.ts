import { Computation, OutputCollector, Parameters } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { counter, echo, withTable } from "./computations.ts"
import { batch, In, message, Out, rowsOf, serve, startJob } from "./support.ts"
import { newGuid } from "./worker/Connection.ts"
import { map } from "./worker/JobSpec.ts"
import { encode, Status } from "./worker/protocol.ts"
import { batchRequest } from "./worker/request.ts"

const greeter = Computation.make("greeter", {
  inputs: [In],
  outputs: [Out],
  parameters: Schema.Struct({ greeting: Schema.String }),
  dynamicParameters: Schema.Struct({ name: Schema.optional(Schema.String) }),
  onMessage: (_, { parameters, dynamicParameters }) =>
    OutputCollector.addMessage(Out, { text: `${parameters.greeting} ${dynamicParameters.name}` }),
})

const greeting = (text: string) => ({ spec: `parameters = {greeting = "${text}"}` })

describe("a companion", () => {
  it("names its process and its computations", async () => {
    const { payload } = await (await serve(echo, counter)).connect().call("CompanionInfo")
    const described = (id: string) => ({ computation_id: id, supported_state_formats: ["simple_row", "proto"] })
    expect(Parameters.toPlain(Yson.parseUnsafe(payload))).toEqual({
      pid: process.pid,
      computations: { echo: described("echo"), counter: described("counter") },
    })
  })

  it("lists its jobs until they are removed, and removes an unknown one too", async () => {
    const { connect, newJob } = await serve(echo)
    const [first, second] = [newJob(), newJob()]
    const list = () => connect().call("ListJobs", { request_id: newGuid() })
    await Promise.all([first.start(), second.start()])
    expect(new Set((await list()).job_ids)).toEqual(new Set([first.id, second.id]))
    await first.remove()
    await first.remove()
    expect(await list()).toMatchObject({ job_ids: [second.id], process_id: BigInt(process.pid), status: Status.ok })
  })

  it.each([0n, 1n, 2n ** 31n, 2n ** 53n + 1n, 2n ** 63n, 2n ** 64n - 1n])("echoes the request id %s", async (half) => {
    const job = await startJob(echo)
    const request_id = { first: half, second: 2n ** 64n - 1n - half }
    const request = { ...job.ids, request_id, job_info: job.info, resource_id: "none", command: 0 }
    for (const method of ["PutJob", "ProcessBatch", "ListJobs", "ResourceExecute", "RemoveJob"] as const) {
      const sent = ["ListJobs", "ResourceExecute"].includes(method) ? { ...request, job_id: undefined } : request
      expect((await job.connection.call(method, sent)).request_id).toEqual(request_id)
    }
  })

  it("has no flight recorder", async () => {
    expect(await (await serve(echo)).connect().call("GetJfr")).toMatchObject({ status: Status.error })
  })

  it("asks once for a job that it has lost", async () => {
    const { server, newJob } = await serve(echo)
    const job = newJob()
    await job.start()
    await server.restart()
    for (const text of ["a", "b"]) expect(rowsOf(await job.process(batch([message("ann", text)])))).toEqual([[text]])
    expect(job.resends).toBe(1)
  })

  it("takes a new dynamic spec, and drops the job if that does not fit", async () => {
    const job = await startJob(greeter, greeting("hello"))
    job.dynamicParameters = map("name = ann")
    await job.put()
    expect(rowsOf(await job.process(batch([message("ann")])))).toEqual([["hello ann"]])
    job.dynamicParameters = map("name = 5")
    await expect(job.put()).rejects.toThrow(/"greeter", dynamic parameters/)
    await expect(job.process(batch([message("ann")]))).rejects.toThrow(/"greeter", dynamic parameters/)
  })

  it("names the nearest computation when it has no code for a job", async () => {
    await expect((await serve(echo)).newJob({}, "ecko").put()).rejects.toThrow(/"ecko".*no code.*"echo"/)
  })

  it.each(["request_id", "job_id", "computation_id"])("refuses a request with no %s", async (field) => {
    const job = await startJob(echo)
    const sent = job.connection.call("ProcessBatch", { ...job.ids, [field]: undefined })
    await expect(sent).rejects.toMatchObject({ code: 3, details: expect.stringContaining("missing required") })
  })

  it("keeps nothing from a batch for the next", async () => {
    const job = await startJob(counter, withTable())
    job.losesReplies = true
    expect((await job.process(batch([message("ann")]))).changes[0].value).toEqual({ count: 1n })
  })

  it("takes a batch of 20,000 messages and 20 MB", async () => {
    const texts = Array.from({ length: 20_000 }, (_, index) => String(index).padEnd(1000))
    const rows = rowsOf(await (await startJob(echo)).process(batch(texts.map((text, at) => message(`u${at}`, text)))))
    expect(rows.flat().join() === texts.join()).toBe(true)
  })

  it("keeps apart the batches of jobs that overlap, and a batch and its retry", async () => {
    const names = ["a", "b", "c", "d"]
    const allHaveCome = Deferred.makeUnsafe<void>()
    let arrived = 0
    const waiting = Computation.make("waiting", {
      inputs: [In],
      outputs: [Out],
      parameters: Schema.Struct({ greeting: Schema.String }),
      onMessage: Effect.fnUntraced(function* ({ payload }, { parameters }) {
        if (++arrived === 2 * names.length) yield* Deferred.succeed(allHaveCome, undefined)
        yield* Deferred.await(allHaveCome)
        yield* OutputCollector.addMessage(Out, { text: parameters.greeting + payload.text })
      }),
    })
    const { newJob } = await serve(waiting)
    const run = async (name: string) => {
      const job = newJob(greeting(name))
      const given = batch([message("ann", "1"), message("ann", "2")])
      await job.start()
      return (await Promise.all([job.process(given), job.process(given)])).map((outcome) => rowsOf(outcome).join())
    }
    expect(await Promise.all(names.map(run))).toEqual(names.map((name) => Array(2).fill(`${name}1,${name}2`)))
  })

  it("interrupts the handler of a cancelled call, and answers the retry", async () => {
    const [started, interrupted] = [Deferred.makeUnsafe<void>(), Deferred.makeUnsafe<void>()]
    const stuckOnce = Computation.make("stuck", {
      inputs: [In],
      outputs: [Out],
      onMessage: Effect.fnUntraced(function* ({ payload }) {
        if (!Deferred.isDoneUnsafe(started)) {
          const hang = Effect.andThen(Deferred.succeed(started, undefined), Effect.never)
          yield* Effect.onInterrupt(hang, () => Deferred.succeed(interrupted, undefined))
        }
        yield* OutputCollector.addMessage(Out, { text: payload.text })
      }),
    })
    const job = await startJob(stuckOnce)
    const given = batch([message("ann", "a"), message("bob", "b")])
    const deadline = new AbortController()
    const request = encode("ReqProcessBatch", { ...batchRequest(job.shape, given), ...job.ids })
    const call = job.connection.send("ProcessBatch", request, deadline.signal)
    await Effect.runPromise(Deferred.await(started))
    deadline.abort()
    await expect(call).rejects.toThrow("CANCELLED")
    await Effect.runPromise(Deferred.await(interrupted))
    expect(rowsOf(await job.process(given))).toEqual([["a"], ["b"]])
  })
})
