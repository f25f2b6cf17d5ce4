import { Joins, Pipeline, UnixTime } from "@weir/core"
import { Action, Hit, JoinedAction } from "../wait-click-join/pipeline.ts"

/** Emits each hit that was shown within ten seconds, with its click if that came too. */
export const join = Joins.windowed("join", {
  left: Hit,
  right: Action,
  output: JoinedAction,
  state: "/join-state",
  start: (row) => row.hit_time,
  size: "10 seconds",
  late: "drop",
  join: (hits, actions) => {
    const hit = hits.at(-1)
    const show = actions.findLast((action) => !action.is_click)
    const click = actions.findLast((action) => action.is_click)
    if (hit === undefined || hit.hit_payload === null || show === undefined) return []
    const click_time = click?.action_time ?? UnixTime.zero
    return [{ ...hit, is_click: click !== undefined, show_time: show.action_time, click_time }]
  },
})

export default Pipeline.make("short-click-join", { computations: [join] })
