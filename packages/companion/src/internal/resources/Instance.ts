import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"

/** An open resource. It closes once it is replaced or unloaded, and the last batch or dependent has released it. */
export class Instance {
  readonly #services: Context.Context<never>
  readonly #close: Effect.Effect<void>
  #holders = 1

  constructor(services: Context.Context<never>, close: Effect.Effect<void>) {
    this.#services = services
    this.#close = close
  }

  /** Acquires the instances at once, so call it only where the effect is sure to run. */
  static useAll(instances: ReadonlyArray<Instance>): Effect.Effect<Context.Context<never>, never, Scope.Scope> {
    for (const instance of instances) instance.#holders++
    const released = Effect.addFinalizer(() => Effect.forEach(instances, (instance) => instance.release()))
    return Effect.as(released, Context.mergeAll(...instances.map((instance) => instance.#services)))
  }

  release(): Effect.Effect<void> {
    return Effect.suspend(() => (--this.#holders === 0 ? this.#close : Effect.void))
  }
}
