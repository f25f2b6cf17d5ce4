import * as UnixTime from "../UnixTime.ts"
import { expected, refuse } from "./failures.ts"

/** 1980, in seconds. Read as milliseconds, a time in seconds since then would fall into early 1970, which nobody means. */
const EARLIEST_LIKELY = 315_532_800

/** Throws `IllegalArgument` unless the value is a time in whole Unix milliseconds. */
export const checkMillis = (millis: number): void => {
  if (!Number.isInteger(millis) || millis < 0) expected("a time in whole Unix milliseconds", millis)
  if (millis > UnixTime.max * 1000) refuse(`${millis} is after the year 2099; it must be Unix milliseconds`)
  if (millis >= EARLIEST_LIKELY && millis <= UnixTime.max) {
    refuse(`${millis} looks like seconds, but it must be Unix milliseconds; multiply it by 1000`)
  }
}
