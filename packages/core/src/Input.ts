/** What handlers are called with. `K` is the type of the key. */
import type { Payload } from "./Payload.ts"
import type { UnixTime } from "./UnixTime.ts"

/** Anything that has a key, and so can have state. */
export interface Keyed<out K = unknown> {
  readonly id: string
  readonly streamId: string
  /** A typed row if the computation declares `key`, and otherwise a `Payload` of all `group_by_schema` columns. */
  readonly key: K
  /** In whole seconds, rounded down. */
  readonly eventTime: UnixTime
  /** The event time in Unix milliseconds. On a Flow cluster, which has only seconds, reading it fails. */
  readonly eventMillis: number
  /** When it entered the stream. */
  readonly systemTime: UnixTime
}

/** One row of an input stream. Where there are several, `streamId` narrows `payload`. */
export interface Message<out Id extends string = string, out A = unknown, out K = Payload> extends Keyed<K> {
  readonly streamId: Id
  readonly payload: A
}

/** A timer that has come due. Its `streamId` is its entry in `timer_streams`. */
export interface Timer<out K = Payload> extends Keyed<K> {
  /** In whole seconds, rounded down. */
  readonly trigger: UnixTime
  readonly triggerMillis: number
  /** The name that it was set with, if any. */
  readonly name: string | undefined
}

/** One key, in one pass of a key visitor over the stored state. */
export interface Visit<out K = Payload> extends Keyed<K> {}
