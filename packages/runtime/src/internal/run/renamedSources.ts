import type { Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import { StoreError } from "../../Errors.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import { recordNames } from "../commit/recordNames.ts"

const positionsOf = ({ id, inputs }: Plan.Step): Array<string> =>
  [...inputs.keys()].map((sourceId) => recordNames.source(id, sourceId))

/**
 * Positions are stored under a source's ids, which change when a config is added or removed, for one. The source would
 * then be read again from its start, into streams that have had its rows already.
 */
export const refuseRenamedSources = (
  checkpoints: CheckpointStore,
  sources: ReadonlyArray<Plan.Step>,
  usedStreams: ReadonlyArray<string>,
): Effect.Effect<void, StoreError> => {
  const stored = checkpoints.marksUnder("source/")
  const orphans = stored.filter((name) => !sources.flatMap(positionsOf).includes(name))
  const fresh = sources.filter((step) => !positionsOf(step).some((name) => stored.includes(name)))
  for (const step of orphans.length > 0 ? fresh : []) {
    const streamId = usedStreams.find((id) => step.outputs.has(id))
    if (streamId === undefined) continue
    const message =
      `The stream "${streamId}" has had rows before, but ${checkpoints.store.name} has no position for ${positionsOf(step).join(", ")}, ` +
      `only for ${orphans.join(", ")}. Its input would be counted twice. Run with the config that has the earlier ids, or start with a new store.`
    return Effect.fail(new StoreError({ reason: "Invalid", message }))
  }
  return Effect.void
}
