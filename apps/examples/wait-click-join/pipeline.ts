import {
  Column,
  Computation,
  FlowStreams,
  OutputCollector,
  Parameters,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
  UnixTime,
} from "@weir/core"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"

const key = { hit_id: Column.String.required, hit_time: Column.UnixTime.required }

export const Hit = FlowStreams.typed("hit", { ...key, hit_payload: Column.String })

export const Action = FlowStreams.typed("action", {
  ...key,
  action_time: Column.UnixTime.required,
  is_click: Column.Boolean,
})

export const JoinedAction = FlowStreams.typed("joined_action", {
  ...key,
  is_click: Column.Boolean,
  show_time: Column.UnixTime,
  click_time: Column.UnixTime,
  hit_payload: Column.String,
})

export const JoinState = StateDescriptors.external("/join-state", {
  hit_payload: Column.String,
  show_time: Column.UnixTime,
  click_time: Column.UnixTime,
})

/** Gathers a hit, its show and its click until the window closes, and then emits them as one row. */
export const join = Computation.make("join", {
  inputs: [Hit, Action],
  outputs: [JoinedAction],
  states: [JoinState],
  key,
  parameters: Schema.Struct({ wait_for_actions: Parameters.Duration }),

  onMessage: Effect.fnUntraced(function* (message, { parameters }) {
    const { hit_time } = message.payload
    const close = UnixTime.add(hit_time, parameters.wait_for_actions)
    const watermark = yield* RuntimeContext.getEpochInputEventWatermark
    if (message.eventTime >= close || message.eventTime < watermark) return

    const state = yield* RuntimeContext.getState(JoinState, message)
    const row = yield* state.getOrDefault
    if (message.streamId === "hit") yield* state.set({ ...row, hit_payload: message.payload.hit_payload })
    else if (message.payload.is_click) yield* state.set({ ...row, click_time: message.payload.action_time })
    else yield* state.set({ ...row, show_time: message.payload.action_time })
    yield* OutputCollector.addTimer({ trigger: close, eventTime: hit_time })
  }),

  onTimer: Effect.fnUntraced(function* (timer) {
    const state = yield* RuntimeContext.getState(JoinState, timer)
    const { hit_payload, show_time, click_time } = yield* state.getOrDefault
    if (hit_payload !== null && show_time) {
      const { hit_id, hit_time } = timer.key
      yield* OutputCollector.addMessage(JoinedAction, {
        hit_id,
        hit_time,
        is_click: Boolean(click_time),
        show_time,
        click_time: click_time ?? UnixTime.zero,
        hit_payload,
      })
    }
    yield* state.clear
  }),
})

export default Pipeline.make("wait-click-join", { computations: [join] })
