import * as Duration from "effect/Duration"
import * as Option from "effect/Option"
import * as UnixTime from "../UnixTime.ts"
import { describe, refuse } from "./failures.ts"

/** A user's duration in whole seconds, at least one. `what` starts the message of a refusal. */
export const secondsOf = (what: string, given: Duration.Input): number => {
  const seconds = Math.floor(Option.match(Duration.fromInput(given), { onNone: () => 0, onSome: Duration.toSeconds }))
  if (seconds >= 1 && seconds <= UnixTime.max) return seconds
  const shown = Duration.isDuration(given) ? Duration.format(given) : describe(given)
  const unit = typeof given === "number" ? "; a bare number is milliseconds" : ""
  return refuse(`${what} must be a finite duration of at least one second, such as "10 seconds", not ${shown}${unit}`)
}

/** As `millisOf`, but at least one millisecond. */
export const positiveMillisOf = (what: string, given: Duration.Input): number =>
  millisOf(what, given) || refuse(`${what} must be above 0`)

/** As `secondsOf`, in milliseconds. It refuses a fraction of a second, where that would be lost. */
export const wholeSecondsInMillis = (what: string, given: Duration.Input): number => {
  const millis = 1000 * secondsOf(what, given)
  return millis === millisOf(what, given)
    ? millis
    : refuse(`${what} must be whole seconds, as a window's \`start\` is. DataStream has windows in milliseconds`)
}

/** A user's duration in milliseconds, which may be 0. `what` starts the message of a refusal. */
export const millisOf = (what: string, given: Duration.Input): number => {
  const millis = Option.match(Duration.fromInput(given), { onNone: () => NaN, onSome: Duration.toMillis })
  const isNumberAndInvalid = typeof given === "number" && !(given >= 0)
  if (Number.isSafeInteger(millis) && millis >= 0 && !isNumberAndInvalid) return millis
  const shown = Duration.isDuration(given) ? Duration.format(given) : describe(given)
  return refuse(`${what} must be a finite duration in whole milliseconds, such as "10 seconds", not ${shown}`)
}
