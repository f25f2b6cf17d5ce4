// Makes a plan of a Flow config and the code that it names.
import { Parameters, type Pipeline } from "@weir/core"
import { CodePlan, Names, Plan, PlanChecks } from "@weir/core/unstable"
import * as Duration from "effect/Duration"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as Check from "../../Check.ts"
import type * as Config from "../../Config.ts"
import type * as Problem from "../../Problem.ts"
import * as Problems from "../../unstable/Problems.ts"
import * as Classes from "../../unstable/Classes.ts"
import { startsWith, valueAt } from "../paths.ts"
import { planStep } from "./computations.ts"
import { byPosition, type Findings, findings, isError, repeats } from "./Findings.ts"
import { pathOf } from "./places.ts"
import { holdsOwnResources, planResources } from "./resources.ts"
import { unhonouredSettings } from "./settings.ts"
import { resolveStreams } from "./streams.ts"

const DEFAULT_CACHE_BYTES = 100 * 1024 ** 2

const cacheBytesOf = (config: Config.Config, report: Findings): number => {
  const path = ["dynamic_spec", "job_tracker", "state_cache", "uncompressed_cache_weight"]
  const given = valueAt(config.document, path)
  if (given === undefined) return DEFAULT_CACHE_BYTES
  const size = Schema.decodeUnknownResult(Parameters.Size)(Parameters.toPlain(given))
  if (Result.isFailure(size)) report.error(path, size.failure.message)
  return Result.getOrElse(size, () => DEFAULT_CACHE_BYTES)
}

const matchIds = (pipeline: Pipeline.Any, config: Config.Config, report: Findings): void => {
  const { computations } = config.value.spec
  const codeIds = pipeline.computations.map((code) => code.id)
  const spare = codeIds.filter((id) => computations[id] === undefined)
  const suggested = new Set<string | undefined>()
  for (const [id, spec] of Object.entries(computations)) {
    if (codeIds.includes(id) || Classes.computation(spec.computation_class_name)?.passthrough) continue
    const hint = spare.length > 0 ? Names.hint(id, spare) : `Add Computation.make("${id}", …) to its computations.`
    suggested.add(Names.closest(id, spare))
    report.error(["spec", "computations", id], `The pipeline has no code for "${id}". ${hint}`)
  }
  for (const id of spare.filter((each) => !suggested.has(each))) {
    report.warning(
      ["spec", "computations"],
      `The code has a computation "${id}" that is not in the spec, so it never runs.`,
    )
  }
}

const samePlace = (left: Problem.Problem, right: Problem.Problem): boolean =>
  left.path.length === right.path.length && startsWith(left.path, right.path)

/** What is only a warning for a cluster can be an error for the engine. */
const merge = (flow: ReadonlyArray<Problem.Problem>, own: ReadonlyArray<Problem.Problem>): Array<Problem.Problem> => [
  ...flow.filter((problem) => isError(problem) || !own.some((other) => isError(other) && samePlace(other, problem))),
  ...own.filter((problem) => !repeats(problem, flow)),
]

/** The plan can run only if none of the problems is an error. */
export const fromConfig = <E>(
  pipeline: Pipeline.Pipeline<E, unknown, unknown>,
  config: Config.Config,
): {
  readonly plan: Plan.Plan<E>
  readonly problems: ReadonlyArray<Problem.Problem>
  readonly ignored: ReadonlyArray<Problem.Problem>
} => {
  const own: Array<Problem.Problem> = []
  const report = findings(config, own)
  const { spec } = config.value
  const streams = resolveStreams(pipeline, spec, report)
  const supplied = new Map([...streams].filter(([id]) => spec.streams[id] === undefined))
  const flowProblems = Check.check(config, { streams: supplied, engine: true })

  matchIds(pipeline, config, report)
  const planned = Object.keys(spec.computations).map((id) => planStep(pipeline, config, id, streams, report))
  const steps = CodePlan.withRowChecks(Plan.inOrder(planned), pipeline.sources)
  if (steps.length === 0) report.error(["spec", "computations"], "The spec has no computations.")
  for (const { place, message } of [
    ...PlanChecks.checkWriters(steps),
    ...PlanChecks.checkStepOptions(steps),
    ...CodePlan.disagreements(pipeline, steps),
  ]) {
    report.error(pathOf(place), message)
  }
  const resources = planResources(pipeline, config.value, report)
  const cacheBytes = cacheBytesOf(config, report)

  const ignored: Array<Problem.Problem> = []
  for (const { path, changesResults } of unhonouredSettings(config.document)) {
    if (flowProblems.some((problem) => problem.path.length === path.length && startsWith(problem.path, path))) continue
    if (holdsOwnResources(config.value, path)) continue
    const text = `Weir's engine does not honour ${JSON.stringify(path.at(-1))}`
    if (changesResults) report.error(path, `${text}, and the results would differ without it.`)
    else ignored.push(Problems.warning(config, path, `${text}.`))
  }

  const sunk = Object.values(spec.computations).flatMap(({ sinks }) =>
    Object.values(sinks).flatMap((sink) => sink.input_stream_ids),
  )
  const outputs = steps
    .flatMap((step) => [...step.outputs.keys()])
    .filter((id) => sunk.includes(id) || Plan.readersOf({ steps }, id).length === 0)
  const shortest = (field: "batch_duration" | "empty_batch_backoff"): number =>
    Math.min(...steps.map(({ id }) => Duration.toMillis(config.value.dynamic_spec.computations[id][field])))
  const pace = { commitMillis: shortest("batch_duration"), pollMillis: shortest("empty_batch_backoff") }
  const plan = { name: pipeline.name, steps, streams, outputs, resources, cacheBytes, ...pace }
  return { plan, problems: merge(flowProblems, own).sort(byPosition), ignored }
}
