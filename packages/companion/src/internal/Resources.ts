import type { Pipeline } from "@weir/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type * as Wire from "./wire/messages.ts"
import { ResourceStatus } from "./wire/schema.ts"

export interface Outcome {
  readonly status: number
  readonly error?: string | undefined
}

/** The companion resources that are loaded in this process. */
export class Resources {
  static make(_pipeline: Pipeline.Any): Effect.Effect<Resources, never, Scope.Scope> {
    return Effect.succeed(new Resources())
  }

  execute(_request: Wire.ResourceExecuteRequest): Effect.Effect<Outcome> {
    return Effect.succeed({ status: ResourceStatus.unsupported, error: "This companion has no resources." })
  }

  /** The services of these instances, which stay open until the scope closes. Nothing if one is not loaded. */
  lease(
    references: ReadonlyArray<Wire.ResourceReference>,
  ): Effect.Effect<Context.Context<never> | undefined, never, Scope.Scope> {
    return Effect.succeed(references.length === 0 ? Context.empty() : undefined)
  }
}
