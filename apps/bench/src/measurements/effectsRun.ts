// A program: runs a stateful handler in memory, and prints the seconds that the engine took. With the argument
// "ordinary", each of the handler's calls goes through the fiber's run loop, as a call of any other effect does.
import { Computation, OutputCollector, Pipeline, RuntimeContext } from "@weir/core"
import { Engine, MemoryStore, Sink, Source } from "@weir/runtime"
import { Config } from "@weir/spec"
import * as Effect from "effect/Effect"
import * as Utils from "effect/Utils"
import { userOf } from "../inputs/visits.ts"
import { inBench } from "../paths.ts"
import { Counts, Milestone, Visit } from "../pipelines/counter/pipeline.ts"

const USERS = 10_000
const WARM_UP_SHARE = 0.2

const isOrdinary = process.argv[2] === "ordinary"
const events = Number(process.argv[3])
const users = Array.from({ length: USERS }, (_, rank) => userOf(rank))

/** Gives an effect the iterator of Effect's own, which suspends the generator and has the fiber evaluate the effect. */
class Ordinary {
  readonly effect: unknown

  constructor(effect: unknown) {
    this.effect = effect
  }

  [Symbol.iterator](): Iterator<unknown> {
    return new Utils.SingleShotGen(this.effect)
  }
}

const call = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  isOrdinary ? (new Ordinary(effect) as never) : effect

const counter = Computation.make("counter", {
  inputs: [Visit],
  outputs: [Milestone],
  states: [Counts],
  onMessage: Effect.fnUntraced(function* (message) {
    const state = yield* call(RuntimeContext.getState(Counts, message))
    const count = (yield* call(state.getOrDefault)).count + 1
    yield* call(state.set({ count }))
    yield* call(OutputCollector.addMessage(Milestone, { user: message.payload.user, count }))
  }),
})

const secondsFor = async (total: number): Promise<number> => {
  let [sent, published] = [0, 0]
  const read = (limit: { readonly rows: number }): Source.Chunk => {
    const rows = []
    for (; sent < total && rows.length < limit.rows; sent++) rows.push([users[sent % USERS]])
    return { rows, position: String(sent), status: sent === total ? "end" : "more", locate: () => "the source" }
  }
  const publish = ({ rows }: Sink.Batch): string => {
    for (const [, count] of rows) {
      if (count !== Math.floor(published / USERS) + 1) throw new Error(`Row ${published} is wrong`)
      published++
    }
    return String(published)
  }
  const partition: Source.Partition = { id: "0", name: "visits", read: (limit) => Effect.sync(() => read(limit)) }
  const writer: Sink.Writer = { publish: (batch) => Effect.sync(() => publish(batch)) }

  const config = await Effect.runPromise(Config.load(inBench("src/pipelines/counter/pipeline.yson")))
  const began = performance.now()
  await Engine.run(Pipeline.make("counter", { computations: [counter] }), config, { createTables: true }).pipe(
    Effect.provide([
      MemoryStore.layer,
      Source.layer("visit", { open: () => Effect.succeed([partition]) }),
      Sink.layer("milestone", { open: () => Effect.succeed({ writer, position: "0" }) }),
    ]),
    Effect.runPromise,
  )
  if (published !== total) throw new Error(`${published} of ${total} rows came out`)
  return (performance.now() - began) / 1000
}

await secondsFor(Math.ceil(events * WARM_UP_SHARE))
console.log(await secondsFor(events))
