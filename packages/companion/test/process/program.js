// A companion that misbehaves as its messages and its environment tell it to.
import { existsSync, rmSync, writeFileSync } from "node:fs"
import { Column, Computation, FlowStreams, Pipeline } from "@weir/core"
import { Effect, Layer } from "effect"
import { Companion } from "../../dist/index.js"

const ORDERS = {
  nothing: () => {},
  reject: () => void Promise.reject(new Error("the forgotten promise")),
  spin: () => {
    writeFileSync(process.env.SPINNING, String(process.pid))
    const end = Date.now() + 120_000
    while (Date.now() < end);
  },
}

const obey = Computation.make("obey", {
  inputs: [FlowStreams.typed("order", { order: Column.String })],
  onMessage: ({ payload }) => Effect.sync(ORDERS[payload.order]),
})

const opening = Effect.suspend(() => {
  const { AT_START, FAIL_ONCE } = process.env
  if (AT_START === "exit") process.exit(7)
  if (AT_START === "fail") return Effect.fail(new Error("the database is down"))
  if (FAIL_ONCE === undefined || !existsSync(FAIL_ONCE)) return Effect.void
  rmSync(FAIL_ONCE, { force: true })
  return Effect.fail(new Error("not yet"))
})

const pipeline = Pipeline.make("orders", { computations: [obey] }).pipe(Pipeline.provide(Layer.effectDiscard(opening)))

await Effect.runPromise(Companion.main(pipeline)).catch(({ message }) => {
  console.error(`ended: ${message}`)
  process.exit(1)
})
