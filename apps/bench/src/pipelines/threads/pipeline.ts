import {
  Column,
  Computation,
  FlowStreams,
  OutputCollector,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
} from "@weir/core"
import * as Effect from "effect/Effect"
import { ROUNDS_VARIABLE, scramble } from "./arithmetic.ts"

const rounds = Number(process.env[ROUNDS_VARIABLE])
if (!Number.isInteger(rounds)) throw new Error(`Set ${ROUNDS_VARIABLE} to the rounds of arithmetic for each row.`)

const user = Column.String.required
const score = Column.Int32.withDefault(0)

const Task = FlowStreams.typed("task", { user, seed: Column.Int32.required })
const Scored = FlowStreams.typed("scored", { user, score })
const Scores = StateDescriptors.external("/scores", { score })

/** Each score depends on the user's last one, so a key's rows that are handled out of order change the output. */
const scorer = Computation.make("scorer", {
  inputs: [Task],
  outputs: [Scored],
  states: [Scores],
  key: { user },
  tables: { "/scores": "//bench/scores" },
  onMessage: Effect.fnUntraced(function* (task) {
    const state = yield* RuntimeContext.getState(Scores, task)
    const score = scramble((yield* state.getOrDefault).score ^ task.payload.seed, rounds)
    yield* state.set({ score })
    yield* OutputCollector.addMessage(Scored, { user: task.payload.user, score })
  }),
})

export default Pipeline.make("threads", { sources: [Task], computations: [scorer] })
