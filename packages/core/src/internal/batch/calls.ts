// Runs a batch's handler calls: one after another, or for several keys at a time.
import * as Effect from "effect/Effect"
import type * as Key from "../../Key.ts"
import * as KeyMap from "../../unstable/KeyMap.ts"
import type { BatchScope } from "./BatchScope.ts"
import type { Failure, Group } from "./data.ts"
import { Invocation } from "./Invocation.ts"
import { type Calls, type Lane, runLane } from "./lane.ts"

export interface Outcomes {
  readonly groups: Array<Group>
  readonly failures: Array<Failure<unknown>>
}

export const runInOrder = (
  batch: BatchScope,
  calls: Calls,
  { groups, failures }: Outcomes,
): Effect.Effect<void, never, unknown> => {
  const { continueAfterFailure } = batch
  let next = 0
  return runLane(batch, calls, {
    next: () => (next < calls.count && (continueAfterFailure || failures.length === 0) ? next++ : -1),
    succeeded: (_, invocation) => invocation.addGroupsTo(groups),
    failed: (_, failure) => void failures.push(failure),
  })
}

/** The indexes of the calls, key by key. */
const chainsOf = (calls: Calls): Array<Array<number>> => {
  const byKey = KeyMap.make<{ readonly key: Key.Key; readonly chain: Array<number> }>()
  const chains: Array<Array<number>> = []
  for (let index = 0; index < calls.count; index++) {
    const [{ key }] = calls.parentsOf(index)
    const known = byKey.get(key)
    if (known !== undefined) known.chain.push(index)
    else byKey.set({ key, chain: chains[chains.push([index]) - 1] })
  }
  return chains
}

/** One key's calls never overlap, and the outcomes are put back in the order of the inputs. */
export const runConcurrently = (
  batch: BatchScope,
  calls: Calls,
  outcomes: Outcomes,
  concurrency: number,
): Effect.Effect<void, never, unknown> => {
  const chains = chainsOf(calls)
  const results = Array.from<Invocation | Failure<unknown> | undefined>({ length: calls.count })
  let nextChain = 0
  // Calls before a failure still run, so that the first failure is the same however the calls interleave.
  let limit = calls.count

  const makeLane = (): Lane => {
    let chain: ReadonlyArray<number> = []
    let position = 0
    return {
      next: () => {
        while (!(chain[position] < limit)) {
          if (nextChain === chains.length) return -1
          chain = chains[nextChain++]
          position = 0
        }
        return chain[position++]
      },
      succeeded: (index, invocation) => void (results[index] = invocation),
      failed: (index, failure) => {
        results[index] = failure
        if (!batch.continueAfterFailure) limit = Math.min(limit, index + 1)
      },
    }
  }

  const lanes = Array.from({ length: Math.min(concurrency, chains.length) }, () => runLane(batch, calls, makeLane()))
  return Effect.map(Effect.all(lanes, { concurrency: "unbounded", discard: true }), () => {
    for (const late of results.splice(limit).reverse()) if (late instanceof Invocation) late.fail()
    for (const result of results) {
      if (result instanceof Invocation) result.addGroupsTo(outcomes.groups)
      else if (result !== undefined) outcomes.failures.push(result)
    }
  })
}
