// What lets a run be seen from outside. Each part is loaded only if it is asked for.
import type { Plan } from "@weir/core/unstable"
import type { Engine, Status, Store } from "@weir/runtime"
import type { Config } from "@weir/spec"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import { CommandError } from "../CommandError.ts"
import type { FileFlag } from "../fileFlags.ts"

export interface MonitorFlags {
  readonly ui: boolean
  readonly listen: Option.Option<string>
  readonly allowHost: ReadonlyArray<string>
  readonly otlp: Option.Option<string>
}

export interface Subject {
  readonly pipeline: string
  readonly config: Config.Config
  readonly plan: Plan.Plan
  readonly outputs: ReadonlyArray<FileFlag>
}

export interface Monitor {
  readonly onStatus: ((status: Status.Status) => Effect.Effect<void>) | undefined
  /** Wraps the run, to learn of its store and of how it ends. */
  readonly watch: <E, R>(run: Effect.Effect<Engine.Report, E, R>) => Effect.Effect<Engine.Report, E, R | Store.Store>
}

const UNWATCHED: Monitor = { onStatus: undefined, watch: (run) => run }

const tracing = (pipeline: string, flag: string | undefined): Layer.Layer<never, CommandError> => {
  const { env } = process
  if (flag === undefined && !env.OTEL_EXPORTER_OTLP_ENDPOINT && !env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT)
    return Layer.empty
  const loaded = Effect.promise(() => import("./otlp.ts"))
  return Layer.unwrap(Effect.map(loaded, ({ otlpLayer }) => otlpLayer(pipeline, flag, env)))
}

/** Open it before the store, so that a port in use leaves an earlier run its lease. */
export const openMonitor: (flags: MonitorFlags, subject: Subject) => Effect.Effect<Monitor, CommandError, Scope.Scope> =
  Effect.fnUntraced(function* (flags, subject) {
    const serves = flags.ui || Option.isSome(flags.listen)
    if (!serves && flags.allowHost.length > 0)
      return yield* new CommandError({ message: "--allow-host needs --ui or --listen.", exitCode: 2 })
    const tracer = yield* Layer.build(tracing(subject.pipeline, Option.getOrUndefined(flags.otlp)))
    const { onStatus, watch } = serves
      ? yield* (yield* Effect.promise(() => import("./listen.ts"))).listen(flags, subject)
      : UNWATCHED
    return { onStatus, watch: (run) => watch(Effect.provideContext(run, tracer)) } satisfies Monitor
  })
