// However a handler is written, its input is typed, and its own errors and services show in the computation's type.
import * as Context from "effect/Context"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import {
  Column,
  Computation,
  OutputCollector,
  type Payload,
  Pipeline,
  RuntimeContext,
  type Timer,
} from "../../src/index.ts"
import { Action, anyStreams, exactly, Hit, Joined, Other, State } from "./support.ts"

class Unknown extends Data.TaggedError("Unknown")<{ readonly id: string }> {}
class Expired extends Data.TaggedError("Expired")<{ readonly id: string }> {}
class Offline extends Data.TaggedError("Offline")<{ readonly host: string }> {}

class Users extends Context.Service<Users, { readonly find: (id: string) => Effect.Effect<string, Unknown> }>()(
  "Users",
) {}
class Mail extends Context.Service<Mail, { readonly send: Effect.Effect<void, Expired> }>()("Mail") {}
class Network extends Context.Service<Network, { readonly host: string }>()("Network") {}

const find = (id: string) => Users.use((users) => users.find(id))

type Key = { readonly id: string }
type Found = Computation.Computation<Unknown, Users>

const described = {
  inputs: [Hit, Action],
  outputs: [Joined],
  states: [State, Other],
  key: { id: Column.String.required },
  parameters: Schema.Struct({ limit: Schema.Number }),
}

const untraced = Computation.make("untraced", {
  ...described,
  onMessage: Effect.fnUntraced(function* (message, { parameters, dynamicParameters }) {
    exactly<"hit" | "action">()(message.streamId)
    if (message.streamId === "hit") exactly<string | null>()(message.payload.text)
    else exactly<bigint>()(message.payload.time)
    exactly<Key>()(message.key)
    exactly<number>()(parameters.limit)
    exactly<undefined>()(dynamicParameters)
    const state = yield* RuntimeContext.getState(State, message)
    exactly<Option.Option<{ readonly text: string | null; readonly count: bigint }>>()(yield* state.get)
    exactly<Payload.Payload>()(yield* (yield* RuntimeContext.getState(Other, message)).getOrDefault)
    yield* OutputCollector.addMessage(Joined, { id: yield* find(message.payload.id) })
  }),
})
exactly<Found>()(anyStreams(untraced))

const traced = Computation.make("traced", {
  ...described,
  onMessage: Effect.fn("onMessage")(function* (message, { parameters }) {
    exactly<"hit" | "action">()(message.streamId)
    exactly<number>()(parameters.limit)
    yield* OutputCollector.addMessage(Joined, { id: yield* find(message.key.id) })
  }),
  onTimer: Effect.fn("onTimer")(function* (timer) {
    exactly<Timer<Key>>()(timer)
    yield* (yield* RuntimeContext.getState(State, timer)).clear
    yield* (yield* Mail).send
  }),
})
exactly<Computation.Computation<Unknown | Expired, Users | Mail>>()(anyStreams(traced))

const recovering = Computation.make("recovering", {
  ...described,
  onMessage: Effect.fnUntraced(
    function* (message) {
      exactly<"hit" | "action">()(message.streamId)
      yield* OutputCollector.addMessage(Joined, { id: yield* find(message.key.id) })
    },
    Effect.catchTag("Unknown", () => Effect.void),
  ),
})
exactly<Computation.Computation<never, Users>>()(anyStreams(recovering))

const generator = Computation.make("generator", {
  ...described,
  onMessage: (message) =>
    Effect.gen(function* () {
      exactly<"hit" | "action">()(message.streamId)
      yield* OutputCollector.addMessage(Joined, { id: yield* find(message.key.id) })
    }),
})
exactly<Found>()(anyStreams(generator))

const piped = Computation.make("piped", {
  ...described,
  onMessage: ({ key }) => find(key.id).pipe(Effect.flatMap((id) => OutputCollector.addMessage(Joined, { id }))),
})
exactly<Found>()(anyStreams(piped))

const onMessage = Effect.fnUntraced(function* (
  message: Computation.MessageOf<typeof Hit | typeof Action, Key>,
  { parameters }: Computation.Settings<{ readonly limit: number }>,
) {
  if (message.streamId === "action" && message.payload.time > parameters.limit) return
  yield* OutputCollector.addMessage(Joined, { id: yield* find(message.key.id) })
})
const apart = Computation.make("apart", { ...described, onMessage })
exactly<Found>()(anyStreams(apart))

const bare = Computation.make("bare", {
  inputs: [Hit],
  onMessage: Effect.fnUntraced(function* (message, { parameters }) {
    exactly<Payload.Payload>()(message.key)
    exactly<undefined>()(parameters)
    yield* OutputCollector.addTimer(message.eventTime)
  }),
})
exactly<Computation.Computation<never, never>>()(anyStreams(bare))

const pipeline = Pipeline.make("all", { computations: [bare, untraced, traced] })
exactly<Pipeline.Pipeline<Unknown | Expired, Users | Mail, never, never>>()(pipeline)

declare const users: Layer.Layer<Users, Offline, Network>
declare const mail: Layer.Layer<Mail>

const withUsers = pipeline.pipe(Pipeline.provide(users))
exactly<Pipeline.Pipeline<Unknown | Expired, Mail | Network, Offline, never>>()(withUsers)

const complete = withUsers.pipe(Pipeline.provide(mail), Pipeline.provide(Layer.succeed(Network, { host: "h" })))
exactly<Pipeline.Pipeline<Unknown | Expired, never, Offline, never>>()(complete)

declare const start: (pipeline: Pipeline.Pipeline<unknown, never, unknown>) => void
start(complete)
// @ts-expect-error is not assignable to type 'never'
start(withUsers)
