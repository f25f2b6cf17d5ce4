import { Computation, FailurePolicy, OutputCollector, Pipeline, TableSchema } from "@weir/core"
import { Cluster, Config } from "@weir/spec"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { batch, In, message, Out, startJob } from "./support.ts"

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

  it("names the key of a handler that hangs, before the worker's deadline", async () => {
    const job = await startJob(picky)
    job.connection.timeoutMillis = 8000
    await expect(job.process(batch([message("dee", "hang")]))).rejects.toThrow(/user="dee".*HandlerTimeout/)
  })
})
