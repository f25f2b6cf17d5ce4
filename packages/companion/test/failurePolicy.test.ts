import { Computation, FailurePolicy, OutputCollector, Pipeline, TableSchema } from "@weir/core"
import { Cluster, Config } from "@weir/spec"
import { Yson } from "@weir/yson"
import { Context, Effect, Logger } from "effect"
import { describe, expect, it, onTestFinished } from "vitest"
import { eventually } from "./process/client.ts"
import { batch, In, message, Out, shapeOf, startJob } from "./support.ts"
import { Connection } from "./worker/Connection.ts"
import { encode } from "./worker/protocol.ts"
import { batchRequest } from "./worker/request.ts"
import { serveHere } from "./worker/servers.ts"
import { WorkerJob } from "./worker/WorkerJob.ts"

const Failed = FailurePolicy.deadLetterStream("failed")

const picky = Computation.make("picky", {
  inputs: [In],
  outputs: [Out],
  onMessage: ({ payload: { text } }) =>
    Effect.andThen(
      OutputCollector.addMessage(Out, { text }),
      text === "bad" ? Effect.fail(new Error("no")) : text === "hang" ? Effect.never : Effect.void,
    ),
})

const messages = [message("ann", "a"), message("bob", "bad"), message("cy", "c")]

describe("a failure policy on a cluster", () => {
  it("sends a failed input to its stream, and the others go on", async () => {
    const streams = { failed: Yson.toText(TableSchema.toYson(Failed.schema!)) }
    const job = await startJob(FailurePolicy.apply(picky, { deadLetter: Failed }), {
      spec: "output_stream_ids = [out; failed]",
      streams: { failed: streams.failed.slice(streams.failed.indexOf("[")) },
    })
    const sent = (await job.process(batch(messages))).groups.flatMap((group) => group.messages)
    expect(sent.map(({ row }) => row[0])).toEqual(["a", "c", "picky"])
    expect(sent[2].row).toEqual(expect.arrayContaining([messages[1].id, '(user="bob")', "Error: no"]))
  })

  it("fails the batch if it has no stream, which the check warns of", async () => {
    const code = FailurePolicy.apply(picky, { deadLetter: true })
    await expect((await startJob(code)).process(batch(messages))).rejects.toThrow(/user="bob".*Error: no/)
    const config = Effect.runSync(Config.parse("computations = {picky = {}}"))
    const warnings = Cluster.warnings(config, Pipeline.make("p", { computations: [code] }))
    expect(warnings.map((warning) => warning.message)).toContainEqual(expect.stringContaining("deadLetterStream"))
  })

  it("calls no handler after a failure that no stream can take", async () => {
    const job = await startJob(FailurePolicy.apply(picky, { deadLetter: true }))
    await expect(job.process(batch([message("bob", "bad"), message("dee", "hang")]))).rejects.toThrow(/user="bob"/)
  })

  it.each([
    ["30 seconds", "", true],
    ["8 seconds", "", true],
    ["2 seconds", "", false],
    ["30 seconds", 'timeout = "1m"', false],
    ["2 seconds", "timeout = 1000", true],
  ] as const)("with a timeout of %s and a manager with {%s}, the check warns: %s", (timeout, parameters, warns) => {
    const config = Config.parse(`
      resources = {m = {resource_class_name = "NYT::NFlow::NCompanion::TCompanionManager"; parameters = {${parameters}}}};
      computations = {picky = {computation_class_name = "NYT::NFlow::NCompanion::TTransformCompanionComputation"}}`)
    const pipeline = Pipeline.make("p", { computations: [FailurePolicy.apply(picky, { timeout })] })
    expect(Cluster.warnings(Effect.runSync(config), pipeline).map((warning) => warning.message)).toEqual(
      warns ? [expect.stringContaining('a call of "picky" times out after')] : [],
    )
  })

  it("logs a batch that the worker has stopped waiting for", async () => {
    const lines: Array<string> = []
    const logger = Logger.make((entry) => void lines.push(String(entry.message)))
    const waiting = new AbortController()
    const code = {
      ...picky,
      onMessage: () =>
        Effect.andThen(
          Effect.sync(() => waiting.abort()),
          Effect.never,
        ),
    }
    const pipeline = Pipeline.make("p", { computations: [code] })
    const server = await serveHere(pipeline, Context.make(Logger.CurrentLoggers, new Set([logger])))
    const job = new WorkerJob(new Connection(() => server.port), "picky", shapeOf())
    onTestFinished(() => server.stop().then(() => job.connection.close()))
    await job.start()
    const request = encode("ReqProcessBatch", { ...batchRequest(job.shape, batch([message("dee")])), ...job.ids })
    await expect(job.connection.send("ProcessBatch", request, waiting.signal)).rejects.toThrow(/CANCELLED/)
    await eventually(() => lines).toEqual([expect.stringContaining('"picky": the call ended before its batch')])
  })

  it("names the key of a handler that hangs, before the worker's deadline", async () => {
    const job = await startJob(picky)
    job.connection.timeoutMillis = 8000
    await expect(job.process(batch([message("dee", "hang")]))).rejects.toThrow(/user="dee".*HandlerTimeout/)
  })
})
