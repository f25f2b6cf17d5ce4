import { Check, Cluster, Config, Plan, Problem } from "@weir/spec"
import { Planner } from "@weir/spec/unstable"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { CommandError } from "../CommandError.ts"
import { graphOf } from "../graph/graphOf.ts"
import { toMermaid } from "../graph/mermaid.ts"
import { loadWithStates } from "../loader/loadPipeline.ts"
import { plural, print, say } from "../terminal.ts"

export const show: (options: {
  readonly file: string
  readonly pipeline: Option.Option<string>
  readonly json: boolean
  readonly defaults: boolean
}) => Effect.Effect<void, unknown> = Effect.fnUntraced(function* (options) {
  const loaded = yield* Config.load(options.file)
  const config = Option.isNone(options.pipeline)
    ? loaded
    : yield* Plan.complete(yield* loadWithStates(options.pipeline.value), loaded)
  yield* print([options.json || options.defaults ? Config.toJson(config, options) : Config.toYson(config)])
})

export const check: (options: {
  readonly file: string
  readonly pipeline: Option.Option<string>
}) => Effect.Effect<void, unknown> = Effect.fnUntraced(function* (options) {
  const pipeline = Option.isSome(options.pipeline) ? yield* loadWithStates(options.pipeline.value) : undefined
  const problems = yield* Effect.match(Config.load(options.file), {
    onFailure: (error) => error.problems,
    onSuccess: (config) =>
      [
        ...(pipeline === undefined ? Check.check(config) : Plan.check(pipeline, config)),
        ...Cluster.warnings(config, pipeline),
      ].sort((left, right) => left.line - right.line || left.column - right.column),
  })
  const errors = problems.filter((problem) => problem.severity === "error").length
  yield* print(problems.map(Problem.format))
  yield* say(`${options.file}: ${plural(errors, "error")}, ${plural(problems.length - errors, "warning")}.`)
  if (errors > 0) return yield* new CommandError({ message: "" })
})

export const graph: (options: {
  readonly file: string
  readonly pipeline: Option.Option<string>
}) => Effect.Effect<void, unknown> = Effect.fnUntraced(function* (options) {
  const config = yield* Config.load(options.file)
  const plan = Option.isSome(options.pipeline)
    ? (yield* Planner.make(yield* loadWithStates(options.pipeline.value), config)).plan
    : undefined
  yield* print(toMermaid(graphOf(config, plan)))
})
