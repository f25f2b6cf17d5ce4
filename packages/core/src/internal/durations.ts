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
