import {
  Column,
  Computation,
  FlowStreams,
  IllegalArgument,
  OutputCollector,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
  UnixTime,
} from "@weir/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"

const item_id = Column.Int64.required
const day = Column.UnixTime.required
const click = Column.Int64Number.required
const count = Column.Int64Number.withDefault(0)

export const Impression = FlowStreams.typed("impression", { timestamp: Column.String.required, item_id, click })
export const DatedImpression = FlowStreams.typed("dated_impression", { item_id, day, click })
export const Daily = FlowStreams.typed("daily", { item_id, day, impressions: count, clicks: count })

export const ItemTotals = StateDescriptors.external("/item-stats", {
  impressions: count,
  clicks: count,
  last_seen: Column.UnixTime.withDefault(UnixTime.zero),
})

export const DayTotals = StateDescriptors.external("/daily-stats", { impressions: count, clicks: count })

/** Keeps each item's totals, and passes the impression on with its day. */
export const perItem = Computation.make("per_item", {
  inputs: [Impression],
  outputs: [DatedImpression],
  states: [ItemTotals],

  onMessage: Effect.fnUntraced(function* (message) {
    const { item_id, click } = message.payload
    if (click !== 0 && click !== 1) return yield* new IllegalArgument({ message: `"click" is ${click}, not 0 or 1` })

    const state = yield* RuntimeContext.getState(ItemTotals, message)
    const totals = yield* state.getOrDefault
    yield* state.set({
      impressions: totals.impressions + 1,
      clicks: totals.clicks + click,
      last_seen: message.eventTime > totals.last_seen ? message.eventTime : totals.last_seen,
    })
    const day = UnixTime.floor(message.eventTime, "1 day")
    yield* OutputCollector.addMessage(DatedImpression, { item_id, day, click })
  }),
})

/** Counts each item's day, and emits the counts once, when the day ends. */
export const perDay = Computation.make("per_day", {
  inputs: [DatedImpression],
  outputs: [Daily],
  states: [DayTotals],
  key: { item_id, day },

  onMessage: Effect.fnUntraced(function* (message) {
    const dayEnd = UnixTime.add(message.payload.day, "1 day")
    const watermark = yield* RuntimeContext.getEpochEventWatermark(message.streamId)
    if (Option.exists(watermark, (time) => time >= dayEnd)) return

    const state = yield* RuntimeContext.getState(DayTotals, message)
    const totals = yield* state.getOrDefault
    yield* state.set({ impressions: totals.impressions + 1, clicks: totals.clicks + message.payload.click })
    yield* OutputCollector.addTimer({ trigger: dayEnd })
  }),

  onTimer: Effect.fnUntraced(function* (timer) {
    const state = yield* RuntimeContext.getState(DayTotals, timer)
    yield* OutputCollector.addMessage(Daily, { ...timer.key, ...(yield* state.getOrDefault) })
    yield* state.clear
  }),
})

export default Pipeline.make("item-stats", { computations: [perItem, perDay] })
