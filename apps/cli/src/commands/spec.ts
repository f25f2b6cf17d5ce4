import { Check, Config, Plan, Problem, type SpecError } from "@weir/spec"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { CommandError } from "../CommandError.ts"
import { loadPipeline } from "../loader/loadPipeline.ts"
import { plural, print, say } from "../terminal.ts"

export const show = (options: {
  readonly file: string
  readonly json: boolean
  readonly defaults: boolean
}): Effect.Effect<void, SpecError> =>
  Effect.flatMap(Config.load(options.file), (config) =>
    print([options.json || options.defaults ? Config.toJson(config, options) : Config.toYson(config)]),
  )

export const check: (options: {
  readonly file: string
  readonly pipeline: Option.Option<string>
}) => Effect.Effect<void, CommandError> = Effect.fnUntraced(function* (options) {
  const pipeline = Option.isSome(options.pipeline) ? yield* loadPipeline(options.pipeline.value) : undefined
  const problems = yield* Effect.match(Config.load(options.file), {
    onFailure: (error) => error.problems,
    onSuccess: (config) => (pipeline === undefined ? Check.check(config) : Plan.check(pipeline, config)),
  })
  const errors = problems.filter((problem) => problem.severity === "error").length
  yield* print(problems.map(Problem.format))
  yield* say(`${options.file}: ${plural(errors, "error")}, ${plural(problems.length - errors, "warning")}.`)
  if (errors > 0) return yield* new CommandError({ message: "" })
})
