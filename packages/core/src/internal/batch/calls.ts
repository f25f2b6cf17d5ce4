// Runs a batch's handler calls: one after another, or for several keys at a time.
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Key from "../../Key.ts"
import * as KeyMap from "../../KeyMap.ts"
import { OutputCollector } from "../../OutputCollector.ts"
import { RuntimeContext } from "../../RuntimeContext.ts"
import type { BatchScope } from "./BatchScope.ts"
import type { Failure, Group, Input } from "./data.ts"
import { isUsageError } from "./effects.ts"
import { Invocation } from "./Invocation.ts"

/** The calls of one handler in one batch. */
export interface Calls {
  readonly count: number
  readonly parentsOf: (index: number) => ReadonlyArray<Input>
  readonly call: (index: number) => Effect.Effect<unknown, unknown, unknown>
}

export interface Outcomes {
  readonly groups: Array<Group>
  readonly failures: Array<Failure<unknown>>
}

/** `Payload` and `UnixTime` throw their refusals, which Effect takes for defects. They are failures all the same. */
const promoteUsageErrors = (cause: Cause.Cause<unknown>): Cause.Cause<unknown> =>
  Cause.fromReasons(
    cause.reasons.map((reason) =>
      Cause.isDieReason(reason) && isUsageError(reason.defect) ? Cause.makeFailReason(reason.defect) : reason,
    ),
  )

interface Lane {
  /** The index of the next call, or -1 at the end. */
  readonly next: () => number
  readonly succeeded: (index: number, invocation: Invocation) => void
  readonly failed: (index: number, failure: Failure<unknown>) => void
}

const runLane = (batch: BatchScope, calls: Calls, lane: Lane): Effect.Effect<void, never, unknown> =>
  Effect.withFiber((fiber) => {
    const outerContext = fiber.context
    // Adding to a context is cheap only while it is flat.
    const flatContext = Context.makeUnsafe(outerContext.mapUnsafe)
    let current: Invocation
    let index = -1

    const loop = Effect.whileLoop({
      while: () => (index = lane.next()) >= 0,
      body: () => {
        current = new Invocation(batch, calls.parentsOf(index))
        // Cheaper than providing the services around each call, which would also restore the context each time.
        const withState = Context.addUnsafe(flatContext, RuntimeContext.key, current)
        fiber.setContext(Context.addUnsafe(withState, OutputCollector.key, current))
        return calls.call(index)
      },
      step: () => {
        current.succeed()
        lane.succeeded(index, current)
      },
    })

    // One recovery around the whole loop costs less than one around each call.
    const run: Effect.Effect<void, never, unknown> = Effect.catchCause(loop, (cause) => {
      current.fail()
      lane.failed(index, { parents: current.parents, cause: promoteUsageErrors(cause) })
      return run
    })
    return Effect.ensuring(
      run,
      Effect.sync(() => fiber.setContext(outerContext)),
    )
  })

export const runInOrder = (
  batch: BatchScope,
  calls: Calls,
  { groups, failures }: Outcomes,
): Effect.Effect<void, never, unknown> => {
  const { continueAfterFailure } = batch.request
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
        if (!batch.request.continueAfterFailure) limit = Math.min(limit, index + 1)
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
