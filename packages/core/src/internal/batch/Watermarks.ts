import type { UnixTime } from "../../UnixTime.ts"

const toSeconds = (millis: number): UnixTime => Math.floor(millis / 1000) as UnixTime

/** The watermarks of a computation's input and timer streams at one moment. Calls share it until one of them moves. */
export class Watermarks {
  static readonly none: Watermarks = new Watermarks([], [], [])

  readonly streamIds: ReadonlyArray<string>
  readonly eventMillis: ReadonlyArray<number>
  readonly systemMillis: ReadonlyArray<number>
  #event: ReadonlyMap<string, UnixTime> | undefined

  /** The times are in the order of `streamIds`. A host that has no system watermarks gives none. */
  constructor(
    streamIds: ReadonlyArray<string>,
    eventMillis: ReadonlyArray<number>,
    systemMillis: ReadonlyArray<number>,
  ) {
    this.streamIds = streamIds
    this.eventMillis = eventMillis
    this.systemMillis = systemMillis
  }

  get lowest(): UnixTime {
    let lowest = this.eventMillis[0] ?? 0
    for (const millis of this.eventMillis) if (millis < lowest) lowest = millis
    return toSeconds(lowest)
  }

  get event(): ReadonlyMap<string, UnixTime> {
    return (this.#event ??= this.#byStream(this.eventMillis))
  }

  get system(): ReadonlyMap<string, UnixTime> {
    return this.#byStream(this.systemMillis)
  }

  /** The lowest event watermark of these streams. A stream that has none counts as 0. */
  lowestMillisOf(streams: ReadonlyMap<string, unknown>): number {
    let lowest = Infinity
    for (const id of streams.keys()) lowest = Math.min(lowest, this.eventMillis[this.streamIds.indexOf(id)] ?? 0)
    return lowest === Infinity ? 0 : lowest
  }

  /** Whether a handler sees the same event watermarks in both. */
  looksLike(other: Watermarks): boolean {
    return this.eventMillis.every((millis, index) => toSeconds(millis) === toSeconds(other.eventMillis[index]))
  }

  #byStream(times: ReadonlyArray<number>): ReadonlyMap<string, UnixTime> {
    return new Map(times.map((millis, index) => [this.streamIds[index], toSeconds(millis)]))
  }
}
