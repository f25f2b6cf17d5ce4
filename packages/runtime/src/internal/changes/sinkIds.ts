// Keeps each backlog with its sink when the sinks of a stream are listed in another order, or one is put in front.
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { sinkId, type WiredSink, type Wiring } from "../run/wiring.ts"
import { Holdings } from "./Holdings.ts"
import { describeSink } from "./describePlan.ts"
import type { StoredPlan } from "./StoredPlan.ts"

type StoredSink = StoredPlan["sinks"][number]

/** A config's sinks have names of their own. */
const isNumbered = ({ id, streamId }: Pick<StoredSink, "id" | "streamId">): boolean =>
  id.replace(/#\d+$/, "") === streamId

const kindOf = ({ table, receiver }: StoredSink): string => (table ? "table" : receiver ? "delivering" : "connector")

/** From the surest sign to the weakest. A sink that matches by a later one replaces the old sink, as a new URL does. */
const SIGNS: ReadonlyArray<(old: StoredSink, now: StoredSink) => boolean> = [
  (old, now) => old.table === now.table && old.receiver === now.receiver,
  (old, now) => kindOf(old) === kindOf(now),
  () => true,
]

const matchIds = (stored: StoredPlan["sinks"], sinks: ReadonlyArray<WiredSink>): Map<WiredSink, string> => {
  const ids = new Map<WiredSink, string>()
  const free = new Set(stored)
  for (const matches of SIGNS) {
    for (const sink of sinks.filter((each) => !ids.has(each))) {
      const old = [...free].find((each) => each.streamId === sink.streamId && matches(each, describeSink(sink)))
      if (old === undefined) continue
      free.delete(old)
      ids.set(sink, old.id)
    }
  }
  for (const sink of sinks.filter((each) => !ids.has(each))) {
    let index = 0
    while ([...ids.values()].includes(sinkId(sink.streamId, index))) index++
    ids.set(sink, sinkId(sink.streamId, index))
  }
  return ids
}

/** Gives each sink the id that it had in the last run. */
export const withStoredSinkIds = (
  store: Store.Service,
  pipeline: string,
  wiring: Wiring,
): Effect.Effect<Wiring, StoreError> =>
  Effect.map(Holdings.read(store, pipeline), ({ plan }) => {
    const ids = matchIds(plan?.sinks.filter(isNumbered) ?? [], wiring.sinks.filter(isNumbered))
    return { ...wiring, sinks: wiring.sinks.map((sink) => ({ ...sink, id: ids.get(sink) ?? sink.id })) }
  })
