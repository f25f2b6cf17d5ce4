import * as Effect from "effect/Effect"
import { count } from "./settings.ts"
import type { Fault, Injection, Request, Rule } from "./types.ts"

export interface Strike {
  readonly fault: Fault
  /** Keeps `run` until the rule is released. */
  readonly hold: (run: () => void) => void
}

interface Armed {
  readonly rule: Rule
  /** Matching requests that are still to pass unharmed. */
  spare: number
  left: number
  readonly strike: () => Strike
}

const MAX_HELD = 10_000

export class Faults {
  private readonly armed = new Set<Armed>()

  inject(rule: Rule): Injection {
    const held: Array<() => void> = []
    let hits = 0
    let onReached: () => void
    const reached = new Promise<void>((resolve) => (onReached = resolve))
    // With no room left, a request runs at once.
    const hold: Strike["hold"] = (run) => void (held.length < MAX_HELD ? held.push(run) : run())
    const armed: Armed = {
      rule,
      spare: count("nth", rule.nth ?? 1) - 1,
      left: count("times", rule.times ?? 1),
      strike: () => {
        hits++
        onReached()
        if (--armed.left === 0) this.armed.delete(armed)
        return { fault: rule.fault, hold }
      },
    }
    this.armed.add(armed)
    return {
      hits: Effect.sync(() => hits),
      reached: Effect.promise(() => reached),
      release: Effect.sync(() => {
        this.armed.delete(armed)
        for (const run of held.splice(0)) run()
      }),
    }
  }

  /** Every matching rule counts the request, and the oldest that is due strikes it. */
  strike(request: Request): Strike | undefined {
    let due: Armed | undefined
    for (const armed of this.armed) {
      const { command = request.command, when } = armed.rule
      if (command !== request.command || when?.(request) === false) continue
      if (armed.spare > 0) armed.spare--
      else due ??= armed
    }
    return due?.strike()
  }
}
