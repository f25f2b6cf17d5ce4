// A waiting timer holds the watermark at its event time. A second queue, ordered by event time, keeps the earliest hold
// exact however many timers are only in the store. Its entries are whole seconds, so most timers share one.
import { UnixTime } from "@weir/core"
import type * as Store from "../../Store.ts"

/** A queue keeps the least `eventTime` of equal entries. Counting back from this makes it keep the latest trigger. */
const END_MILLIS = UnixTime.max * 1000

/** The key of the entry that all unnamed timers of one second share. */
export const SHARED_KEY = "*"

export const holdOf = (eventMillis: number): number => Math.floor(eventMillis / 1000) * 1000

/** The `eventTime` of a hold that lasts until the timers with this trigger have fired. */
export const lastingUntil = (triggerMillis: number): number => END_MILLIS - triggerMillis

export const endOf = (hold: Store.Timer): number => END_MILLIS - hold.eventTime
