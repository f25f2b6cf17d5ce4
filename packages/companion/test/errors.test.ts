import type { ServiceError } from "@grpc/grpc-js"
import { Computation } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { batch, In, input, message, startJob } from "./support.ts"
import { decode, type Proto } from "./worker/protocol.ts"
import type { Batch } from "./worker/request.ts"

class Refused extends Data.TaggedError("Refused")<{ readonly message: string }> {}

/** What a worker sees of a handler's failure. */
const failureOf = async (fail: (text: string) => Effect.Effect<unknown, unknown>, given: Batch) => {
  const code = Computation.make("billing", {
    inputs: [In],
    onMessage: ({ payload }) => (payload.text === null ? Effect.void : fail(payload.text)),
    onTimer: () => fail("in a timer"),
    onVisit: () => fail("in a visit"),
  })
  const job = await startJob(code, { spec: "timer_streams = {t = {}}; key_visitor_streams = {v = {}}" })
  const {
    code: status,
    details,
    metadata,
  }: ServiceError = await job.process(given).then(
    () => expect.unreachable(),
    (error) => error,
  )
  await job.process(batch([message("ann")]))
  const trailer = metadata.get("yt-error-bin")[0] as Buffer
  const error = decode("Error", trailer)
  const attributes = (error.attributes?.attributes ?? []).map(({ key, value }: Proto) => [key, Yson.parseUnsafe(value)])
  expect([status, error.code, error.message]).toEqual([13, 1, details])
  // The most that gRPC's C++ client takes by default.
  expect(encodeURI(details).length + trailer.toString("base64").length).toBeLessThan(7500)
  return { details, attributes: Object.fromEntries(attributes) }
}

const refuse = (text: string) => Effect.fail(new Refused({ message: text }))

describe("a handler's error reaches the worker", () => {
  it("with its text, key and computation, also in the yt-error-bin trailer", async () => {
    expect(await failureOf(refuse, batch([message("ann"), message("bob", "no funds", { id: "m2" })]))).toEqual({
      details: 'Computation "billing" failed on a message of "in" with the key (user="bob"): Refused: no funds',
      attributes: { computation_id: "billing", stream_id: "in", message_id: "m2", key: '(user="bob")' },
    })
  })

  it.each([
    ['a timer of "t"', { timers: [{ ...input("t", "ann"), trigger: 5 }] }],
    ['a visit of "v"', { visits: [input("v", "ann")] }],
  ])("from %s", async (what, inputs) => {
    expect((await failureOf(refuse, batch([], inputs))).details).toContain(`${what} with the key (user="ann")`)
  })

  it.each<[string, (text: string) => Effect.Effect<unknown, unknown>, string]>([
    ["is thrown", (text) => JSON.parse(text), "SyntaxError"],
    ["is a rejected promise", (text) => Effect.promise(() => Promise.reject(new RangeError(text))), "RangeError: oops"],
    ["is not an Error", (text) => Effect.fail({ reason: text, count: 1n }), "oops"],
    ["is its own interruption", () => Effect.interrupt, "nterrupt"],
  ])("if it %s", async (_, fail, cause) => {
    const { details } = await failureOf(fail, batch([message("ann", "oops")]))
    expect(details).toContain('(user="ann")')
    expect(details).toContain(cause)
  })

  it.each([
    ["is not ASCII", "нет средств 💸", "нет средств 💸"],
    ["looks like a header", "100%\r\nx-header: %zz\u0000", "100%\r\nx-header: %zz\u0000"],
    ["is not UTF-8", "bad \udcff byte", "bad \ufffd byte"],
    ["is long", "💸".repeat(100_000), "💸".repeat(100)],
  ])("if its text %s", async (_, text, shown) => {
    expect((await failureOf(refuse, batch([message("ann", text)]))).details).toContain(`Refused: ${shown}`)
  })

  it("if its key and its id are long, or are not UTF-8", async () => {
    const long = `\udcff${"я".repeat(8000)}`
    const { details, attributes } = await failureOf(refuse, batch([message(long, "я".repeat(9000), { id: long })]))
    expect(details).toMatch(/"billing".*user="\\udcffя+….*Refused: я{100}/)
    expect(attributes.key).toMatch(/я{50}…$/)
  })

  it("if its key alone would fill the trailer", async () => {
    const { details } = await failureOf(refuse, batch([message("\u0001".repeat(200), "no funds")]))
    expect(details).toMatch(/…: Refused: no funds$/)
  })
})
