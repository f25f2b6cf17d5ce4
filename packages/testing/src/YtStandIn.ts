/** A stand-in for a YTsaurus cluster's HTTP proxies, in memory and on loopback, for tests. */
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Options, YtStandIn } from "./internal/yt/types.ts"

export type { Fault, Injection, Limits, Options, Request, Row, Rule, Schema, YtStandIn } from "./internal/yt/types.ts"

/** Starts an empty cluster, whose proxies listen on free ports of 127.0.0.1 until the scope closes. */
export declare const make: (options?: Options) => Effect.Effect<YtStandIn, never, Scope.Scope>
