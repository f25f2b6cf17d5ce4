import { Names } from "@weir/core/unstable"
import * as Duration from "effect/Duration"
import type { Path } from "../paths.ts"
import { quote } from "../wording.ts"
import { type Checker, type Computation, knowsStreams, streamsOf } from "./Checker.ts"
import { globalStreams } from "./graph.ts"

/** Equal for two timers that fire by the same watermark. */
const clockOf = ({ spec }: Computation, id: string): string => {
  const { time_type, streams, streams_with_delays } = spec.timer_streams[id]
  if (time_type === "current_time") return time_type
  const watched =
    streams_with_delays === undefined
      ? (streams ?? spec.streams_dependency[id]).map((stream) => `${stream} 0`)
      : Object.entries(streams_with_delays).map(([stream, delay]) => `${stream} ${Duration.toMillis(delay)}`)
  return [time_type, ...watched.toSorted()].join(";")
}

const checkSwift = (checker: Checker, computation: Computation, id: string): void => {
  const { spec, at } = computation
  const refuse = (reason: string): void =>
    checker.error(at("timer_streams", id, "swift"), `The swift timer ${quote(id)} ${reason}`)
  if (spec.timer_streams[id].deduplicate_equal_timestamps) refuse("needs deduplicate_equal_timestamps = %false.")
  if (spec.timer_store_backend === "paged") refuse('cannot be paged. Set "timer_store_backend" to "in_memory".')
  const twin = Object.keys(spec.timer_streams).find(
    (other) =>
      other !== id &&
      checker.isSound(at("timer_streams", other)) &&
      clockOf(computation, other) === clockOf(computation, id),
  )
  if (twin !== undefined) refuse(`has the same time type and streams as ${quote(twin)}. Merge them, or change one.`)
}

const checkWatched = (checker: Checker, computation: Computation, path: Path, stream: string): void => {
  const known = new Set([...streamsOf(computation), ...globalStreams(checker)])
  if (known.has(stream) || !checker.computations.every((each) => knowsStreams(checker, each))) return
  checker.warning(path, `There is no stream ${quote(stream)} for the timer to watch. ${Names.hint(stream, known)}`)
}

export const checkTimers = (checker: Checker, computation: Computation): void => {
  const { spec, at, known } = computation
  const timers = Object.entries(spec.timer_streams)
  for (const [id, { swift, streams, streams_with_delays }] of timers) {
    if (swift && known?.family !== "swiftMap" && checker.isSound(at("timer_streams", id)))
      checkSwift(checker, computation, id)
    for (const stream of streams ?? []) {
      checkWatched(checker, computation, checker.itemOf(at("timer_streams", id, "streams"), stream), stream)
    }
    for (const stream of Object.keys(streams_with_delays ?? {})) {
      checkWatched(checker, computation, at("timer_streams", id, "streams_with_delays", stream), stream)
    }
  }
  if (
    timers.length > 0 &&
    spec.timer_store_backend === "paged" &&
    spec.watermark_strategy.watermark_percentile.value < 100
  ) {
    const message =
      'Paged timers need a "watermark_percentile" of 100. Raise it, or set "timer_store_backend" to "in_memory".'
    checker.error(at("watermark_strategy", "watermark_percentile", "value"), message)
  }
}
