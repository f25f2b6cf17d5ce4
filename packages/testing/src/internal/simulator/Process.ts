import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import { Dice } from "./Dice.ts"
import type { Finding } from "./Finding.ts"
import { type History, Journal } from "./Journal.ts"
import type { Loop } from "./Loop.ts"
import type { Fault, Scenario } from "./Scenario.ts"

/** What the processes of one run share. */
export interface Surroundings {
  readonly loop: Loop
  readonly scenario: Scenario
  readonly history: History
  /** Those that have struck so far. */
  readonly faults: Array<Fault>
  /** The process that has taken the lease last. */
  owner: Process | undefined
  readonly note: (line: string) => void
  /** Ends the run. */
  readonly report: (finding: Finding) => Effect.Effect<never>
}

type Party = "store" | "commit" | "source" | "sink" | "handler"

/** Begins the message of every error that the simulator causes. */
export const SIMULATED = "Simulated fault"

/** One start of the engine. It meets its faults at its calls to the outside, since nothing between them can be seen. */
export class Process {
  readonly world: Surroundings
  readonly dice: Dice
  readonly journal: Journal
  readonly crashed = Deferred.makeUnsafe<void>()
  readonly stopRequested = Deferred.makeUnsafe<void>()
  /** It has ended, or has been silent for so long that another is to take over. */
  readonly replaceable = Deferred.makeUnsafe<void>()
  hasHadLease = false
  readonly #name: string
  /** The longest that each half of a call takes, in milliseconds. */
  readonly #delays: Record<Party, number>
  #stalledUntil = 0

  constructor(world: Surroundings, number: number) {
    const { dice } = world.scenario
    this.world = world
    this.dice = dice ?? new Dice("plain")
    this.journal = new Journal(world.history)
    this.#name = `process ${number}`
    const delay = (...choices: Array<number>): number => dice?.pick(choices) ?? 0
    this.#delays = {
      store: delay(0, 2, 20),
      commit: delay(0, 5, 50, 400),
      source: delay(0, 0, 5),
      sink: delay(0, 5, 100),
      handler: delay(0, 5, 50),
    }
  }

  get hasCrashed(): boolean {
    return Deferred.isDoneUnsafe(this.crashed)
  }

  note(line: string): void {
    this.world.note(`${this.#name} ${line}`)
  }

  /** Whether the fault strikes now. */
  meets(fault: Fault): boolean {
    const { scenario, faults } = this.world
    const strikes = faults.length < scenario.mostFaults && this.dice.chance(scenario.chances.get(fault) ?? 0)
    if (strikes) faults.push(fault)
    return strikes
  }

  /** The call takes its time to get there and back, and the process may crash or stall on either side of it. */
  call<A, E>(party: Party, what: string, effect: Effect.Effect<A, E>): Effect.Effect<A, E> {
    return this.#travel(party, "before", what).pipe(
      Effect.flatMap(() => Effect.exit(effect)),
      Effect.flatMap((exit) => Effect.flatMap(this.#travel(party, "after", what), () => exit)),
    )
  }

  #travel(party: Party, side: string, what: string): Effect.Effect<void> {
    return Effect.suspend(() => {
      const most = this.#delays[party]
      // A batch always takes time, so that no two passes of a visitor begin at once.
      const millis = (most === 0 ? 0 : this.dice.upTo(most)) + (party === "handler" && side === "after" ? 1 : 0)
      if (millis === 0) return this.#step(side, what)
      return Effect.flatMap(this.world.loop.sleep(millis), () => this.#step(side, what))
    })
  }

  #step(side: string, what: string): Effect.Effect<void> {
    const { loop } = this.world
    if (this.hasCrashed) return Effect.interrupt
    if (this.#stalledUntil > loop.now) {
      return Effect.flatMap(loop.sleep(this.#stalledUntil - loop.now), () => this.#step(side, what))
    }
    if (this.meets("crash")) {
      this.note(`crashes ${side} ${what}`)
      return Effect.andThen(Deferred.succeed(this.crashed, undefined), Effect.interrupt)
    }
    if (this.meets("stall")) {
      const millis = 1 + this.dice.upTo(this.dice.pick([30, 300, 3000, 90_000]))
      this.note(`stalls for ${millis} ms ${side} ${what}`)
      this.#stalledUntil = loop.now + millis
      return Effect.flatMap(Deferred.succeed(this.replaceable, undefined), () => this.#step(side, what))
    }
    if (!this.meets("stop")) return Effect.void
    this.note(`is asked to stop ${side} ${what}`)
    return Effect.asVoid(Deferred.succeed(this.stopRequested, undefined))
  }
}
