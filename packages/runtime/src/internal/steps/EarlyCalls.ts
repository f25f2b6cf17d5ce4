import type { Key } from "@weir/core"
import { Batch, KeyMap } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import { CachedEntry } from "../state/KeyEntries.ts"
import type { CacheSlot } from "../state/StateCache.ts"
import { bytesOf } from "../state/callSizes.ts"
import type { Expected } from "../threads/Round.ts"
import { EarlyTimers } from "../timers/EarlyTimers.ts"
import type { HandlerRunner } from "./HandlerRunner.ts"
import { kindOf } from "./Schedule.ts"
import type { Budget } from "./Stage.ts"

/** One key's calls that have ended and not yet taken effect, oldest first. */
interface Chain {
  readonly key: Key.Key
  readonly calls: Array<Batch.Call>
  readonly timers: EarlyTimers
  /** Set once its next input is uncertain, or has not been called. */
  isClosed: boolean
}

const writesOf = (call: Batch.Call): Array<Batch.Write> => {
  const writes: Array<Batch.Write> = []
  for (let write = call.lastWrite; write !== undefined; write = write.earlier) writes.push(write)
  return writes.reverse()
}

/** A timer that has left memory comes back from the store as another object. */
const isFor = (call: Batch.Call | undefined, input: Batch.Input): boolean =>
  call?.parents[0] === input || (call?.kind === "timer" && kindOf(input) === "timer" && call.parents[0].id === input.id)

/** Puts a call's state into the slots of the present batch. Gives what that has replaced. */
const redo = (call: Batch.Call): Array<Pick<Batch.Write, "slot" | "replaced">> =>
  writesOf(call).map(({ slot: old, row, replaced: before }) => {
    const slot = old instanceof CachedEntry ? old.renew(before) : (old as CacheSlot).cache.slot(old.key)
    const replaced = slot.row
    slot.row = row
    return { slot, replaced }
  })

/**
 * Gives a step its `concurrency` without changing its results. Calls for the coming inputs run ahead, several keys at a
 * time, and then wait here with their state taken back. Each takes effect only when the schedule reaches its input, which
 * may be some commits later. One that was made on a wrong guess is thrown away, and made again.
 */
export class EarlyCalls {
  /** Set once a handler has seen a watermark that was guessed wrong. Calls then run ahead only while none moves. */
  staysWithinWatermark = false
  readonly #runner: HandlerRunner
  readonly #concurrency: number
  readonly #goesOnAfterFailure: boolean
  #chains = KeyMap.make<Chain>()

  constructor(runner: HandlerRunner, concurrency: number, goesOnAfterFailure: boolean) {
    this.#runner = runner
    this.#concurrency = concurrency
    this.#goesOnAfterFailure = goesOnAfterFailure
  }

  has(input: Batch.Input): boolean {
    return isFor(this.#chains.get(input.key)?.calls[0], input)
  }

  /** Gives the call for the input that is really next, with its state in place, if there is one that is still right. */
  take(input: Batch.Input, watermarks: Batch.Watermarks): Batch.Call | undefined {
    const call = this.has(input) ? this.#chains.get(input.key)!.calls.shift()! : undefined
    if (call !== undefined && call.holdsUnder(watermarks)) {
      if (this.#chains.get(input.key)!.calls.length === 0) this.#chains.delete(input.key)
      redo(call)
      return call
    }
    if (call !== undefined) this.staysWithinWatermark = true
    this.#chains.delete(input.key)
    return undefined
  }

  /** For when state changes in a way that no early call has foreseen. */
  clear(): void {
    this.#chains = KeyMap.make()
  }

  /** Calls the expected inputs, as many as the budget allows. The first, which must be certain, is always among them. */
  run(expected: ReadonlyArray<Expected>, budget: Budget): Effect.Effect<void> {
    const { chains, isCalled } = this.#carryOver(expected)
    const changes: Array<Pick<Batch.Write, "slot" | "replaced">> = []
    let bytes = 0
    for (const chain of new Set(chains)) {
      for (const call of chain.calls) {
        changes.push(...redo(call))
        bytes += bytesOf(call)
        chain.timers.note(call)
      }
    }

    const started = new Set<Chain>()
    let end = expected.length
    // Each lane makes one call at least, even if loading the state has used up the time.
    const hasTime = (chain: Chain): boolean =>
      !budget.isOverdue || (started.size < this.#concurrency && !started.has(chain))
    const comesNext = (index: number): boolean =>
      chains[index].timers.isStillNext(expected[index].kind, expected[index].dueThrough)
    const mayStart = (index: number): boolean =>
      index === 0 || (index < end && bytes < budget.bytesLeft && hasTime(chains[index]) && comesNext(index))
    const calls = {
      keys: expected.map(({ input }) => input.key),
      next: (index: number): Batch.Call | undefined => {
        if (isCalled[index] || (chains[index].isClosed ||= !mayStart(index))) return undefined
        const { kind, input, watermarks } = expected[index]
        started.add(chains[index])
        return this.#runner.call(kind, [input], watermarks)
      },
      done: (index: number, call: Batch.Call): void => {
        chains[index].calls.push(call)
        chains[index].timers.note(call)
        changes.push(...writesOf(call))
        bytes += bytesOf(call)
        if (call.cause !== undefined && !this.#goesOnAfterFailure) end = Math.min(end, index)
      },
    }
    return Effect.map(this.#runner.run(Batch.runByKey(calls, this.#concurrency)), () => {
      for (const { slot, replaced } of changes.reverse()) slot.row = replaced
      for (const { key, calls } of chains) if (calls.length === 0) this.#chains.delete(key)
    })
  }

  /**
   * Gives each input its key's chain. Earlier calls stay unless another input of their key is now expected first, so
   * those beyond the last expected input are not lost.
   */
  #carryOver(expected: ReadonlyArray<Expected>): { chains: Array<Chain>; isCalled: Array<boolean> } {
    const counts = new Map<Chain, number>()
    const isCalled: Array<boolean> = []
    const chains = expected.map(({ input }) => {
      const { key } = input
      let chain = this.#chains.get(key)
      if (chain === undefined || !counts.has(chain)) {
        const timers = new EarlyTimers(this.#runner.scope.bindings.setup.timerStreams)
        chain = { key, calls: chain?.calls ?? [], timers, isClosed: false }
        this.#chains.set(chain)
      }
      const count = counts.get(chain) ?? 0
      counts.set(chain, count + 1)
      isCalled.push(isFor(chain.calls[count], input))
      if (!isCalled.at(-1)) chain.calls.splice(count)
      return chain
    })
    return { chains, isCalled }
  }
}
