/** A service that the spec configures, as one of Flow's companion resources. */
import type { Yson } from "@weir/yson"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { IllegalArgument } from "./Errors.ts"
import { attempt, refuse } from "./internal/failures.ts"
import { decodeSettings, type Settings } from "./internal/settings.ts"

/** As for a `Layer`: it gives `Out`, may fail with `E` as it opens, and needs `In`. */
export interface Resource<in Out, out E = never, out In = never> {
  /** What the spec gives as `companion_resource_class`. */
  readonly className: string
  readonly parameters: Schema.Decoder<unknown> | undefined
  readonly dynamicParameters: Schema.Decoder<unknown> | undefined
  readonly layer: (settings: Settings) => Layer.Layer<Out, E, In>
}

/** A resource with whatever services and errors. */
export type Any = Resource<never, unknown, unknown>

/** The layer is opened for each entry of `resources` with this class, and again when its parameters change. */
export const make = <Out, E, In, P = undefined, D = undefined>(
  className: string,
  options: {
    readonly parameters?: Schema.Decoder<P>
    readonly dynamicParameters?: Schema.Decoder<D>
    readonly layer: (settings: Settings<P, D>) => Layer.Layer<Out, E, In>
  },
): Resource<Out, E, In> => {
  if (typeof className !== "string" || className === "") refuse("A resource needs a class name")
  if (typeof options?.layer !== "function") refuse(`Resource "${className}" needs a function that makes its layer`)
  const { parameters, dynamicParameters, layer } = options
  return { className, parameters, dynamicParameters, layer: layer as Resource<Out, E, In>["layer"] }
}

/** For hosts of pipelines: opens one instance, which shares nothing with another. */
export const open = <Out, E, In>(
  resource: Resource<Out, E, In>,
  given: { readonly parameters: Yson.Dictionary; readonly dynamicParameters: Yson.Dictionary },
): Effect.Effect<Context.Context<Out>, E | IllegalArgument, In | Scope.Scope> =>
  Effect.flatMap(
    Effect.fromResult(attempt(() => decodeSettings(`Resource "${resource.className}"`, resource, given))),
    (settings) => Layer.build(Layer.fresh(resource.layer(settings))),
  )
