// Checks that the spec has the timers that windows and expiring states need.
import type { Computation } from "@weir/core"
import { Names } from "@weir/core/unstable"
import type * as Model from "../../unstable/Model.ts"
import type { Findings } from "./Findings.ts"
import { watchedStreams } from "./time.ts"

export const checkTimerNeed = (
  id: string,
  { state, timeType, streamId, watches = [] }: Computation.TimerNeed,
  spec: Model.ComputationSpec,
  report: Findings,
): void => {
  const subject = state === undefined ? `"${id}"` : `The state "${state}" of "${id}"`
  const known = Object.keys(spec.timer_streams)
  const timerId = streamId ?? known[0]
  const refuse = (message: string, ...path: Array<string>): void => report.error(["timer_streams", ...path], message)
  if (known.length === 0) {
    const settings = timeType === "event_time" ? "" : `time_type = ${timeType}`
    return refuse(`${subject} needs timers. Add timer_streams = {${streamId ?? "timer"} = {${settings}}}.`)
  }
  if (streamId === undefined && known.length > 1) {
    const advice = state === undefined ? "Keep one." : "Name one in the state's `timerStream`."
    return refuse(`${subject} needs exactly one timer stream, but there are ${known.join(", ")}. ${advice}`)
  }
  if (!known.includes(timerId)) {
    return refuse(`${subject} needs the timer stream "${timerId}". ${Names.hint(timerId, known)}`)
  }
  const actual = spec.timer_streams[timerId].time_type
  if (actual !== timeType) {
    return refuse(`${subject} cannot use the ${actual} of "${timerId}". Set time_type = ${timeType}.`, timerId)
  }
  const watched = watchedStreams(spec, timerId)
  for (const input of watches.filter((each) => spec.input_stream_ids.includes(each) && !watched.includes(each))) {
    refuse(`Timer "${timerId}" must watch "${input}", or ${subject} would close windows too early.`, timerId)
  }
}
