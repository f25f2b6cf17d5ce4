import { Computation, type Keyed, type Payload } from "@weir/core"
import { Effect } from "effect"
import {
  addToTotal,
  emit,
  forward,
  type Part,
  setTimer,
  step,
  type StepOptions,
  stream,
  Total,
} from "../engine/jobs.ts"

export const BY_VALUE = `{name = hash; type = uint64; required = %true; expression = "farm_hash(value)"}; {name = value; type = int64}`

/** A `step` whose handlers see the key as a payload, whatever its columns. */
export const untyped = (id: string, options: StepOptions & { readonly onVisit?: unknown }): Part => {
  const { inputs = ["in"], outputs = ["out"], states = [], onMessage, onTimer, onVisit } = options
  const code = { inputs: inputs.map(stream), outputs: outputs.map(stream), states, onMessage, onTimer, onVisit }
  return { ...step(id, options), code: Computation.make(id, code as never) }
}

/** Counts the messages with each value, and at the event time 100 emits the value and its count. */
export const counting = (input: string): Part =>
  untyped("count", {
    inputs: [input],
    states: [Total],
    groupBy: BY_VALUE,
    spec: "timer_streams = {timer = {}}",
    onMessage: (message) =>
      message.payload.time < 100 ? Effect.andThen(addToTotal(message, 1), setTimer(100)) : Effect.void,
    onTimer: (timer) =>
      Effect.flatMap(addToTotal(timer, 0), (count) => emit("out", "count", Number(cellOf(timer, "value")), count)),
  })

export const keyless = (input: string, output: string, spec = ""): Part =>
  untyped("keyless", {
    inputs: [input],
    outputs: [output],
    groupBy: "",
    spec,
    onMessage: (message) => forward(message, output),
    onTimer: spec === "" ? undefined : () => Effect.void,
  })

export const cellOf = ({ key }: Keyed, column: string): unknown => (key as Payload.Payload).get(column)
