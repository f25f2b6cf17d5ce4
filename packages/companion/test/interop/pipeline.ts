// Weir's side of the differential test: three examples, and computations for what they leave out.
// python/full_companion.py has the same ones.
import {
  Column,
  Computation,
  FlowStreams,
  OutputCollector,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
  UnixTime,
} from "@weir/core"
import { ByteString } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { lookupJoin } from "../../../../apps/examples/external-state-join/pipeline.ts"
import { join } from "../../../../apps/examples/wait-click-join/pipeline.ts"
import { mapper } from "../../../../apps/examples/word-count/pipeline.ts"

const reading = { sensor: Column.String, value: Column.Int64, time: Column.UnixTime }
const Indoor = FlowStreams.typed("indoor", reading)
const Outdoor = FlowStreams.typed("outdoor", reading)
const Reading = FlowStreams.typed("reading", { origin: Column.String, sensor: Column.String, value: Column.Int64 })
const Frost = FlowStreams.typed("frost", { sensor: Column.String })

/** A Swift source. A reading with no value only moves the watermark. */
const meter = Computation.make("meter", {
  inputs: [Indoor, Outdoor],
  outputs: [Reading, Frost],

  onMessage: Effect.fnUntraced(function* ({ streamId: origin, payload: { sensor, value, time } }) {
    const options = { distribute: value !== null, eventTime: time ?? undefined }
    yield* OutputCollector.addMessage(Reading, { origin, sensor, value }, options)
    if (value === null || value >= 0n) return
    const idSuffix = origin === "indoor" ? "payloadHash" : { text: `gelée ${value}` }
    yield* OutputCollector.addMessage(Frost, { sensor }, { idSuffix })
  }),
})

const LastSensor = StateDescriptors.raw("last-sensor")

/** A source with state, by partition. It sends on only the readings at which the sensor changes. */
const switches = Computation.make("switches", {
  inputs: [Indoor, Outdoor],
  outputs: [Reading],
  states: [LastSensor],

  onMessage: Effect.fnUntraced(function* (message) {
    const { sensor, value } = message.payload
    const state = yield* RuntimeContext.getState(LastSensor, message)
    const bytes = ByteString.toBytes(sensor ?? "")
    const distribute = Buffer.compare(yield* state.getOrDefault, bytes) !== 0
    yield* state.set(bytes)
    yield* OutputCollector.addMessage(Reading, { origin: message.streamId, sensor, value }, { distribute })
  }),
})

const account = { account: Column.Int64 }
const totals = { balance: Column.Int64, flags: Column.Uint64, rate: Column.Double }
const Entry = FlowStreams.typed("entry", { ...account, ...totals, action: Column.String, note: Column.Bytes })
const Statement = FlowStreams.typed("statement", { ...account, ...totals, note: Column.Bytes, seen: Column.UnixTime })
const Totals = StateDescriptors.external("/totals", totals)
const Note = StateDescriptors.raw("note")

/** Keeps 64-bit totals, which wrap round, and reports them at each visit. */
const ledger = Computation.make("ledger", {
  inputs: [Entry],
  outputs: [Statement],
  states: [Totals, Note],
  key: account,

  onMessage: Effect.fnUntraced(function* (message) {
    const { action, balance, flags, rate, note } = message.payload
    const state = yield* RuntimeContext.getState(Totals, message)
    const noted = yield* RuntimeContext.getState(Note, message)
    if (action === "fail") return yield* Effect.fail(new Error("the ledger refuses this entry"))
    if (action === "close") return yield* Effect.andThen(state.clear, noted.clear)
    if (action === "blank") return yield* state.set({ balance: null, flags: null, rate: null })
    yield* state.update((row) => ({
      balance: BigInt.asIntN(64, (row.balance ?? 0n) + (balance ?? 0n)),
      flags: (row.flags ?? 0n) ^ (flags ?? 0n),
      rate,
    }))
    if (note !== null) yield* noted.set(note)
  }),

  onVisit: Effect.fnUntraced(function* (visit) {
    const row = yield* (yield* RuntimeContext.getState(Totals, visit)).getOrDefault
    const noted = yield* RuntimeContext.getState(Note, visit)
    const note = Option.getOrNull(yield* noted.get)
    const seen = Option.getOrNull(yield* RuntimeContext.getEpochEventWatermark("entry"))
    yield* OutputCollector.addMessage(Statement, { account: visit.key.account, ...row, note, seen })
    yield* noted.clear
  }),
})

const Tally = FlowStreams.typed("tally", { inputs: Column.Int64Number })

/** Batch handlers: outputs with many parents, and timers in two streams. */
const tally = Computation.make("tally", {
  inputs: [Entry],
  outputs: [Tally],
  key: account,

  onMessages: Effect.fnUntraced(function* (messages) {
    yield* OutputCollector.addMessage(Tally, { inputs: messages.length })
    const [first] = messages
    const parents = messages.filter(({ key }) => key.account === first.key.account)
    const streamId = parents.length > 1 ? "soon" : "later"
    yield* OutputCollector.addTimer({ trigger: UnixTime.add(first.eventTime, "1 minute"), streamId, parents })
  }),

  onTimers: Effect.fnUntraced(function* (timers) {
    yield* OutputCollector.addMessage(Tally, { inputs: -timers.length })
    const [first] = timers
    if (first.streamId !== "soon") return
    yield* OutputCollector.addTimer({
      trigger: UnixTime.add(first.trigger, "1 minute"),
      streamId: "later",
      parents: first,
    })
  }),
})

export default Pipeline.make("differential", {
  computations: [join, mapper, lookupJoin, meter, switches, ledger, tally],
})
