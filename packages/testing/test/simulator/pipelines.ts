// Small pipelines to simulate, over the stream of `../events.ts`.
import { Computation, FailurePolicy, OutputCollector, Pipeline, RuntimeContext, UnixTime } from "@weir/core"
import { Effect } from "effect"
import * as Simulator from "../../src/Simulator.ts"
import { config, Event, event, eventTimer, key, managers, Note, reader, Total, transform } from "../events.ts"

export const events = Array.from({ length: 24 }, (_, index) => event("abc"[index % 3], 100 + 2 * index, index + 1))
export const inputs = [Simulator.input(Event, events)]

export const note = (user: string, text: unknown) => OutputCollector.addMessage(Note, { user, text: String(text) })

export const addToTotal = Effect.fnUntraced(function* (input, amount: number) {
  const state = yield* RuntimeContext.getState(Total, input)
  const sum = (yield* state.getOrDefault).sum + amount
  yield* state.set({ sum })
  return sum
})

export const specOf = (...more: Array<string>): string =>
  config([reader("event", 5), transform("job", "event", "note", managers("/total"), ...more)])

export const pipelineOf = (handlers, policy: FailurePolicy.FailurePolicy = {}) => {
  const job = Computation.make("job", { inputs: [Event], outputs: [Note], states: [Total], key, ...handlers })
  return Pipeline.make("test", { computations: [FailurePolicy.apply(job, policy)] })
}

/** Notes what the function gives for each message. */
export const noting = (textOf, policy?: FailurePolicy.FailurePolicy) =>
  pipelineOf(
    { onMessage: (message) => Effect.flatMap(textOf(message), (text) => note(message.key.user, text)) },
    policy,
  )

/** Notes each user's running total, and again at the end of each ten seconds in which it has changed. */
export const totals = pipelineOf({
  onMessage: Effect.fnUntraced(function* (message) {
    yield* note(message.key.user, yield* addToTotal(message, message.payload.value))
    const trigger = UnixTime.add(UnixTime.floor(message.eventTime, "10 seconds"), "10 seconds")
    yield* OutputCollector.addTimer({ trigger })
  }),
  onTimer: (timer) => Effect.flatMap(addToTotal(timer, 0), (sum) => note(timer.key.user, `${sum} by ${timer.trigger}`)),
})

export const totalsSpec = specOf(eventTimer)
