import type { Yson } from "@weir/yson"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import {
  type Cell,
  Column,
  Computation,
  FlowStreams,
  Key,
  type Message,
  type Payload,
  StateDescriptors,
  type TableSchema,
  UnixTime,
} from "../src/index.ts"
import { Batch } from "../src/unstable.ts"
import { schemaOf, yson } from "./support.ts"

const columns = { id: Column.String.required, amount: Column.Int32 }

export const Event = FlowStreams.typed("event", columns)
export const Total = FlowStreams.typed("total", columns)

export const Counter = StateDescriptors.external("/state", { count: Column.Int32 })
export const Untyped = StateDescriptors.external("/state")

/** The value columns of the table. `Counter` does not name the note. */
export const TABLE = schemaOf("{name=note; type=string}; {name=count; type=int32}")

const keys = Result.getOrThrow(
  Key.layout(schemaOf('{name=hash; type=uint64; expression="farm_hash(id)"}; {name=id; type=string}')),
)

export const parametersOf = (text: string): Yson.Dictionary => yson(text) as Yson.Dictionary

export const SETUP: Batch.Setup = {
  keySchema: keys.schema,
  inputs: new Map([["event", Event.schema!]]),
  outputs: new Map([["total", Total.schema!]]),
  timerStreams: ["timer"],
  dependencies: new Map([
    ["total", ["event", "timer"]],
    ["timer", ["event"]],
  ]),
  managers: ["/state"],
  parameters: new Map(),
  dynamicParameters: new Map(),
}

export const time = UnixTime.make

const input = (streamId: string, key: string, id: string, eventTime: number): Batch.Input => ({
  id,
  streamId,
  key: keys.fromPlain([key]),
  eventMillis: eventTime * 1000,
  systemMillis: 5_000_000,
})

/** A message at the event time 1000, whose id is its key and its amount, as in `a1`. */
export const event = (key: string, amount = 1): Batch.Message => ({
  ...input("event", key, `${key}${amount}`, 1000),
  row: [key, amount],
})

/** A timer with the event time 900 and the trigger 1010. */
export const timer = (key: string): Batch.Timer => ({
  ...input("timer", key, `${key}!`, 900),
  triggerMillis: 1_010_000,
})

export interface Given extends Partial<Batch.Request> {
  readonly setup?: Partial<Batch.Setup>
  readonly table?: TableSchema.TableSchema
  /** The rows of `/state`, by key. */
  readonly stored?: Readonly<Record<string, Cell.Row>>
}

export const request = ({ table = TABLE, stored = {}, ...rest }: Given): Batch.Request => ({
  messages: [event("a")],
  timers: [],
  states: new Map([["/state", { schema: table, get: (key: Key.Key) => stored[key.plain[0] as string] ?? null }]]),
  eventWatermarks: new Map(),
  systemWatermarks: new Map(),
  ...rest,
})

export const prepare = <E, R>(
  computation: Computation.Computation<E, R>,
  setup?: Partial<Batch.Setup>,
): Batch.Process<E, R> => Result.getOrThrow(Batch.prepare(computation, { ...SETUP, ...setup }))

export interface Outcome {
  readonly messages: ReadonlyArray<Batch.OutputMessage>
  readonly timers: ReadonlyArray<Omit<Batch.OutputTimer, "key"> & { readonly key: Cell.Cell }>
  /** The changes of `/state`, by key. */
  readonly changes: Readonly<Record<string, Cell.Row | null>>
  /** Each as `input id: error`. */
  readonly failures: ReadonlyArray<string>
}

export const NOTHING: Outcome = { messages: [], timers: [], changes: {}, failures: [] }

export const outcomeOf = ({ groups, changes, failures }: Batch.Response<unknown>): Outcome => ({
  messages: groups
    .flatMap((group) => group.messages)
    .map(({ streamId, row, eventMillis }) => ({ streamId, row, eventMillis })),
  timers: groups.flatMap((group) => group.timers).map((each) => ({ ...each, key: each.key.plain[0] })),
  changes: Object.fromEntries((changes.get("/state") ?? []).map(({ key, row }) => [key.plain[0], row])),
  failures: failures.map(
    ({ parents, cause }) => `${parents[0].id}: ${Cause.hasDies(cause) ? "defect " : ""}${Cause.squash(cause)}`,
  ),
})

/** Runs one batch, which by default is one message for the key `a`. */
export const run = <E>(computation: Computation.Computation<E>, given: Given = {}): Promise<Outcome> =>
  Effect.runPromise(Effect.map(prepare(computation, given.setup)(request(given)), outcomeOf))

export type EventMessage = Message<"event", FlowStreams.Row<typeof Event>, Payload.Payload>

export type Steps<A> = (message: EventMessage) => Generator<Effect.Effect<unknown, unknown, unknown>, A, any>

/** A computation whose handler may use any state or stream, as that of an untyped program may. */
export const handling = (steps: Steps<unknown>): Computation.Computation<unknown> =>
  Computation.make("count", {
    inputs: [Event],
    onMessage: (message) => Effect.gen(() => steps(message)) as Effect.Effect<unknown, unknown>,
  })

/** What the handler returns for each message. None of them may fail. */
export const results = async <A>(steps: Steps<A>, given?: Given): Promise<Array<A>> => {
  const returned: Array<A> = []
  const { failures } = await run(
    handling(function* (message) {
      returned.push(yield* steps(message))
    }),
    given,
  )
  if (failures.length > 0) throw new Error(failures.join("\n"))
  return returned
}
