// Works out the lateness that would have kept the rows which were set aside as late.
import { Plan } from "@weir/core/unstable"
import type { Topology } from "./assemble.ts"

/** What one source must allow, so that none of a run's rows is late. */
export interface NeededLateness {
  /** The source's step, which in a config has the `out_of_orderness_bound`. */
  readonly computationId: string
  /** The streams that it gives. In code, the one source that has the `lateness`. */
  readonly streamIds: ReadonlyArray<string>
  readonly statedMillis: number
  readonly neededMillis: number
}

/** The step itself, and all whose outputs reach it. */
const upstreamOf = (steps: ReadonlyArray<Plan.Step>, stepId: string): Set<Plan.Step> => {
  const found = new Set(steps.filter(({ id }) => id === stepId))
  // A loop over a set also visits what is added to it on the way.
  for (const step of found) {
    for (const streamId of Plan.inputStreamsOf(step)) found.add(Plan.writerOf({ steps }, streamId) ?? step)
  }
  return found
}

/** A computation has the lowest watermark of its sources, and any may be that one, so each is asked to allow more. */
export const neededLatenessOf = ({ sources, transforms, fused, letters }: Topology): Array<NeededLateness> => {
  const steps = [...sources, ...transforms, ...fused].map(({ step }) => step)
  const late = [...letters.late].map(([id, { behindMillis }]) => ({ behindMillis, upstream: upstreamOf(steps, id) }))
  return sources.flatMap(({ step, parts: { cursors } }) => {
    const { latenessMillis, resolutionMillis } = step.source!
    const behind = Math.max(0, ...late.map(({ behindMillis, upstream }) => (upstream.has(step) ? behindMillis : 0)))
    if (behind === 0 || latenessMillis === Infinity || cursors.every(({ parts }) => parts.trustsSource)) return []
    const neededMillis = latenessMillis + Math.ceil(behind / resolutionMillis) * resolutionMillis
    return { computationId: step.id, streamIds: [...step.outputs.keys()], statedMillis: latenessMillis, neededMillis }
  })
}

/** The highest need of each source. */
export const mostNeeded = (needs: ReadonlyArray<NeededLateness>): Array<NeededLateness> => {
  const most = new Map<string, NeededLateness>()
  for (const need of needs) {
    if (need.neededMillis > (most.get(need.computationId)?.neededMillis ?? 0)) most.set(need.computationId, need)
  }
  return [...most.values()]
}
