// Each source, sink and connector class is a service of its own, so that their layers merge in any order.
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"

export interface Bindings<A> {
  readonly layer: (name: string, value: A) => Layer.Layer<never>
  /** All that are provided, by stream or by class name. */
  readonly all: Effect.Effect<ReadonlyMap<string, A>>
}

export const makeBindings = <A>(prefix: string): Bindings<A> => ({
  layer: (name, value) => Layer.succeed(Context.Service<never, A>(prefix + name), value),
  all: Effect.map(Effect.context<never>(), (context) => {
    const provided = [...context.mapUnsafe].filter(([key]) => key.startsWith(prefix))
    return new Map(provided.map(([key, value]) => [key.slice(prefix.length), value as A]))
  }),
})

export interface ListBindings<A> {
  readonly layer: (name: string, value: A) => Layer.Layer<never>
  /** By name, in the order in which they are provided. */
  readonly all: Effect.Effect<ReadonlyMap<string, ReadonlyArray<A>>>
}

/** As `makeBindings`, but a later layer for a name adds to the earlier ones. */
export const makeListBindings = <A>(prefix: string): ListBindings<A> => {
  const bindings = makeBindings<readonly [name: string, value: A]>(prefix)
  let serial = 0
  return {
    layer: (name, value) => bindings.layer(`${++serial}/${name}`, [name, value]),
    all: Effect.map(bindings.all, (provided) => {
      const lists = new Map<string, ReadonlyArray<A>>()
      for (const [name, value] of provided.values()) lists.set(name, [...new Set([...(lists.get(name) ?? []), value])])
      return lists
    }),
  }
}
