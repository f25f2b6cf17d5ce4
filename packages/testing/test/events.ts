// One stream of keyed events, and the parts of a config around it.
import { Column, FlowStreams, StateDescriptors } from "@weir/core"
import { Effect, type Scope } from "effect"
import fc from "fast-check"
import { TestClock } from "effect/testing"

export const eventColumns = {
  user: Column.String.required,
  time: Column.Uint64Number.required,
  value: Column.Int32.required,
}
export const Event = FlowStreams.typed("event", eventColumns)
export type Event = FlowStreams.Row<typeof Event>
export const event = (user: string, time = 1, value = 1): Event => ({ user, time, value })

export const Note = FlowStreams.typed("note", { user: Column.String.required, text: Column.String.required })
export const texts = (notes: ReadonlyArray<FlowStreams.Row<typeof Note>>): Array<string> =>
  notes.map(({ user, text }) => `${user} ${text}`)

export const Total = StateDescriptors.external("/total", { sum: Column.Int32.withDefault(0) })
export const key = { user: Column.String.required }

export const byUser = `group_by_schema = [
  {name = hash; type = uint64; required = %true; expression = "farm_hash(user)"};
  {name = user; type = string; required = %true}];`

export const queue = (id: string): string =>
  `source_streams = {${id} = {source_class_name = "NYT::NFlow::TQueueSource"}};`

/** With the default bound, no row of a test moves the watermark. */
export const reader = (stream = "event", bound = 1_000_000): string => `${stream}_reader = {
  computation_class_name = "NYT::NFlow::TSwiftPassthroughOrderedSourceComputation";
  ${queue("queue")} output_stream_ids = [${stream}];
  watermark_strategy = {
    event_timestamp_assigner = {column = time};
    watermark_generator = {out_of_orderness_bound = "${bound}s"}}};`

export const transform = (id: string, inputs: string, outputs: string, ...rest: Array<string>): string => `${id} = {
  computation_class_name = "NYT::NFlow::NCompanion::TTransformCompanionComputation";
  input_stream_ids = [${inputs}]; output_stream_ids = [${outputs}]; ${byUser} ${rest.join(" ")}};`

export const managers = (...names: Array<string>): string =>
  `external_state_managers = {${names.map((name) => `"${name}" = {parameters = {path = "/${name}"}}`).join(";")}};`

export const eventTimer = "timer_streams = {timer = {}};"
export const wallTimer = "timer_streams = {timer = {time_type = current_time}};"

export const config = (computations: ReadonlyArray<string>, dynamic = ""): string =>
  `{spec = {computations = {${computations.join("\n")}}}; dynamic_spec = {computations = {${dynamic}}}}`

export const messageOf = <A, R>(failing: Effect.Effect<A, { readonly message: string }, R>) =>
  Effect.map(Effect.flip(failing), (error) => error.message)

/** Checks a property, with a scope and a `TestClock` of its own for each case. */
export const forAll = <A>(
  cases: fc.Arbitrary<A>,
  numRuns: number,
  check: (given: A) => Effect.Effect<void, unknown, Scope.Scope>,
): Promise<void> =>
  fc.assert(
    fc.asyncProperty(cases, (given) =>
      Effect.runPromise(check(given).pipe(Effect.scoped, Effect.provide(TestClock.layer()))),
    ),
    { numRuns },
  )
