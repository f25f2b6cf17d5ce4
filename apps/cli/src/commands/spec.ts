import type { Pipeline } from "@weir/core"
import { Check, Cluster, Config, Plan, Problem, SpecError } from "@weir/spec"
import { Generator, Planner } from "@weir/spec/unstable"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { CommandError } from "../CommandError.ts"
import { graphOf } from "../graph/graphOf.ts"
import { toMermaid } from "../graph/mermaid.ts"
import { isCode, loadConfig, loadWithStates } from "../loader/loadPipeline.ts"
import { plural, print, say } from "../terminal.ts"

interface Options {
  readonly file: string
  readonly pipeline: Option.Option<string>
}

/** What FILE and --pipeline stand for. FILE may also be a pipeline's folder, with or without a config. */
type Subject =
  | { readonly pipeline: Pipeline.Any; readonly config: undefined }
  | { readonly pipeline: Pipeline.Any | undefined; readonly config: Config.Config }

const load = Effect.fnUntraced(function* ({ file, pipeline: dir }: Options): Effect.fn.Return<Subject, unknown> {
  if (Option.isSome(dir)) return { pipeline: yield* loadWithStates(dir.value), config: yield* Config.load(file) }
  if (!isCode(file)) return { pipeline: undefined, config: yield* Config.load(file) }
  const pipeline = yield* loadWithStates(file)
  const config = yield* loadConfig(pipeline, file, Option.none())
  return config === undefined ? { pipeline, config: undefined } : { pipeline, config }
})

const completeConfig = ({ pipeline, config }: Subject): Effect.Effect<Config.Config, SpecError> => {
  if (config === undefined) return Effect.flatMap(Planner.preview(pipeline, undefined), (plan) => Generator.draft(plan))
  return pipeline === undefined ? Effect.succeed(config) : Plan.complete(pipeline, config)
}

export const show: (
  options: Options & { readonly json: boolean; readonly defaults: boolean },
) => Effect.Effect<void, unknown> = Effect.fnUntraced(function* (options) {
  const config = yield* completeConfig(yield* load(options))
  yield* print([options.json || options.defaults ? Config.toJson(config, options) : Config.toYson(config)])
})

const problemsOf = ({ pipeline, config }: Subject): Effect.Effect<ReadonlyArray<Problem.Problem>, SpecError> => {
  if (config === undefined) {
    return Effect.map(Planner.preview(pipeline, undefined), (plan) =>
      Generator.limits(plan).map((problem) => Planner.locate(undefined, problem, "warning")),
    )
  }
  const problems = [
    ...(pipeline === undefined ? Check.check(config) : Planner.check(pipeline, config)),
    // What only a cluster refuses does not keep the engine from running.
    ...Cluster.warnings(config, pipeline).map((problem) => ({ ...problem, severity: "warning" as const })),
  ]
  return Effect.succeed(problems.sort((left, right) => left.line - right.line || left.column - right.column))
}

export const check: (options: Options) => Effect.Effect<void, unknown> = Effect.fnUntraced(function* (options) {
  const problems = yield* Effect.catch(Effect.flatMap(load(options), problemsOf), (error) =>
    error instanceof SpecError ? Effect.succeed(error.problems) : Effect.fail(error),
  )
  const errors = problems.filter((problem) => problem.severity === "error").length
  yield* print(problems.map(Problem.format))
  yield* say(`${options.file}: ${plural(errors, "error")}, ${plural(problems.length - errors, "warning")}.`)
  if (errors > 0) return yield* new CommandError({ message: "" })
})

export const graph: (options: Options) => Effect.Effect<void, unknown> = Effect.fnUntraced(function* (options) {
  const { pipeline, config } = yield* load(options)
  const plan = pipeline && (yield* Planner.make(pipeline, config)).plan
  yield* print(toMermaid(graphOf(config ?? (yield* Generator.outline(plan!)), plan)))
})
