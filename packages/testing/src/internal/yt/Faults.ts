import * as Effect from "effect/Effect"
import { count } from "./settings.ts"
import type { Fault, Injection, Request, Rule } from "./types.ts"

export interface Hit {
  readonly fault: Fault
  /** Keeps `run` until the rule is released. */
  readonly hold: (run: () => void) => void
}

interface ActiveRule {
  readonly rule: Rule
  /** How many more matching requests pass before the fault applies. */
  toSkip: number
  left: number
  readonly hit: () => Hit
}

const MAX_HELD = 10_000

export class Faults {
  private readonly rules = new Set<ActiveRule>()

  inject(rule: Rule): Injection {
    const held: Array<() => void> = []
    let hits = 0
    let onReached: () => void
    const reached = new Promise<void>((resolve) => (onReached = resolve))
    // With no room left, a request runs at once.
    const hold: Hit["hold"] = (run) => void (held.length < MAX_HELD ? held.push(run) : run())
    const active: ActiveRule = {
      rule,
      toSkip: count("nth", rule.nth ?? 1) - 1,
      left: count("times", rule.times ?? 1),
      hit: () => {
        hits++
        onReached()
        if (--active.left === 0) this.rules.delete(active)
        return { fault: rule.fault, hold }
      },
    }
    this.rules.add(active)
    return {
      hits: Effect.sync(() => hits),
      reached: Effect.promise(() => reached),
      release: Effect.sync(() => {
        this.rules.delete(active)
        for (const run of held.splice(0)) run()
      }),
    }
  }

  /** Every matching rule counts the request, and the oldest that is due applies to it. */
  hit(request: Request): Hit | undefined {
    let due: ActiveRule | undefined
    for (const active of this.rules) {
      const { command = request.command, when } = active.rule
      if (command !== request.command || when?.(request) === false) continue
      if (active.toSkip > 0) active.toSkip--
      else due ??= active
    }
    return due?.hit()
  }
}
