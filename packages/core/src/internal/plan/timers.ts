// Finds the timer streams of a computation that the code declares.
import type * as Computation from "../../Computation.ts"
import type * as Plan from "../../unstable/Plan.ts"
import { refuse } from "../failures.ts"
import type { Declarations } from "./declarations.ts"

type Clocks = NonNullable<Declarations["timers"]>

/** The store keeps timers under this id, so it must never change. */
const DEFAULT_ID = "timer"

const impliedClocks = ({ onTimer, onTimers, timerNeeds = [] }: Computation.Any): Clocks => {
  if (timerNeeds.length > 0)
    return new Map(timerNeeds.map(({ streamId = DEFAULT_ID, timeType }) => [streamId, timeType]))
  return new Map((onTimer ?? onTimers) ? [[DEFAULT_ID, "event_time"]] : [])
}

const checkNeed = ({ state, timeType, streamId }: Computation.TimerNeed, clocks: Clocks): void => {
  const subject = state === undefined ? "it" : `the state "${state}"`
  const ids = [...clocks.keys()]
  if (streamId === undefined && ids.length > 1) {
    refuse(
      `${subject} needs one timer stream, but there are ${ids.join(", ")}. Name one in the state's \`timerStream\``,
    )
  }
  const id = streamId ?? ids[0] ?? DEFAULT_ID
  if (clocks.get(id) === timeType) return
  const clock = timeType === "event_time" ? "event" : "wall"
  refuse(
    clocks.has(id)
      ? `${subject} needs the "${clock}" clock, which the timer stream "${id}" does not have. Give it a \`timerStream\` of its own`
      : `${subject} needs a timer stream. Add ${id}: "${clock}" to \`timers\``,
  )
}

/** Throws `IllegalArgument`. */
export const timersOf = (code: Computation.Any, declared: Declarations["timers"]): Array<Plan.TimerStream> => {
  const clocks = declared ?? impliedClocks(code)
  for (const need of code.timerNeeds ?? []) checkNeed(need, clocks)
  if (clocks.size > 0 && (code.onTimer ?? code.onTimers) === undefined)
    refuse("it has timers, so it needs an onTimer handler")
  const watches = new Map(code.inputs.map(({ id }) => [id, 0]))
  return [...clocks].map(([id, timeType]) => ({ id, timeType, watches, deduplicates: true }))
}
