/** The gRPC server that a Flow worker calls to run a pipeline's handlers. */
import type { Pipeline } from "@weir/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import type { CompanionError } from "./CompanionError.ts"
import { listen } from "./internal/grpc.ts"
import { serve } from "./internal/process/serve.ts"
import { Resources } from "./internal/Resources.ts"
import { makeService } from "./internal/service.ts"

/** Where to listen. */
export interface Options {
  /** With 0, any free port. */
  readonly port: number
  /** The port has no authentication, so the default is `127.0.0.1`. */
  readonly host?: string | undefined
}

/** A server that is taking calls. `port` is the one that was bound, also where 0 was asked for. */
export interface Server {
  readonly port: number
}

/** Opens the pipeline's layers, and serves in this process until the scope closes. */
export const start: <E, R, LayerE>(
  pipeline: Pipeline.Pipeline<E, R, LayerE>,
  options: Options,
) => Effect.Effect<Server, CompanionError | LayerE, R | Scope.Scope> = Effect.fnUntraced(function* (pipeline, options) {
  const context = Context.merge(yield* Effect.context<never>(), yield* Layer.build(pipeline.layer))
  const resources = yield* Effect.provideContext(Resources.make(pipeline), context)
  const service = makeService(pipeline, resources)
  return { port: yield* Effect.provideContext(listen(service, options.host ?? "127.0.0.1", options.port), context) }
})

/**
 * The whole of a companion program: it serves as `YT_FLOW_COMPANION_CONFIG` says, until it is interrupted. To use
 * several cores it starts this program again, with the same arguments, and each copy must come to this call.
 * `host` defaults to `WEIR_COMPANION_HOST`, and then to `127.0.0.1`.
 */
export const main = <E, R, LayerE>(
  pipeline: Pipeline.Pipeline<E, R, LayerE>,
  options: Pick<Options, "host"> = {},
): Effect.Effect<never, CompanionError, Exclude<R, Scope.Scope>> =>
  Effect.scoped(serve((where) => start(pipeline, where), options.host))
