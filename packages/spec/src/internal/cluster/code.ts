// Checks a pipeline's code against a config that a cluster is to run.
import type { Pipeline } from "@weir/core"
import { CodePlan, Names, type Plan } from "@weir/core/unstable"
import * as Check from "../../Check.ts"
import * as Classes from "../../unstable/Classes.ts"
import type { Config } from "../../Config.ts"
import type * as Model from "../../unstable/Model.ts"
import type { Problem } from "../../Problem.ts"
import { PROFILE_JOINER, PROFILE_MANAGER, SIMPLE_JOINER, SIMPLE_MANAGER } from "../classNames.ts"
import { planStep } from "../plan/computations.ts"
import { DISCARDED, type Findings, findings, repeats } from "../plan/Findings.ts"
import { pathOf } from "../plan/places.ts"
import { planResources } from "../plan/resources.ts"
import { resolveStreams } from "../plan/streams.ts"
import { contextLimits } from "./context.ts"

const ENGINE_STATE_CLASSES = [SIMPLE_MANAGER, SIMPLE_JOINER, PROFILE_MANAGER, PROFILE_JOINER]

/** Its logic is compiled into the worker. */
const isForeign = ({ computation_class_name }: Model.ComputationSpec): boolean => {
  const known = Classes.computation(computation_class_name)
  return !known?.companion && !known?.passthrough
}

/** A worker computes the keys and loads the state, with functions and classes that the engine may lack. */
const isLeftToWorker = ({ computations }: Model.Spec, { path }: Problem): boolean => {
  const [, , id, section, name] = path.map(String)
  const className =
    section === "external_state_managers"
      ? computations[id].external_state_managers[name]?.external_state_manager_class_name
      : section === "external_state_joiners"
        ? computations[id].external_state_joiners[name]?.external_state_joiner_class_name
        : undefined
  return path.at(-1) === "expression" || (className !== undefined && !ENGINE_STATE_CLASSES.includes(className))
}

const matchIds = (pipeline: Pipeline.Any, { computations }: Model.Spec, report: Findings): void => {
  const ids = pipeline.computations.map(({ id }) => id)
  const spare = ids.filter((id) => computations[id] === undefined)
  for (const [id, spec] of Object.entries(computations)) {
    if (ids.includes(id) || !Classes.computation(spec.computation_class_name)?.companion) continue
    const hint = spare.length > 0 ? Names.hint(id, spare) : `Add Computation.make("${id}", …) to its computations.`
    report.error([id], `The pipeline has no code for "${id}". ${hint}`)
  }
  for (const id of spare) {
    report.warning([], `The code has a computation "${id}" that is not in the spec, so it never runs.`)
  }
  if (Object.keys(computations).length === 0) report.error([], "The spec has no computations.")
}

export const checkForCluster = (
  pipeline: Pipeline.Any,
  config: Config,
): {
  readonly steps: ReadonlyArray<Plan.Step>
  readonly problems: ReadonlyArray<Problem>
} => {
  const own: Array<Problem> = []
  const report = findings(config, own)
  const { spec } = config.value
  const streams = resolveStreams(pipeline, spec, report)
  matchIds(pipeline, spec, report.under("spec", "computations"))
  planResources(pipeline, config.value, report)

  const steps = Object.entries(spec.computations).map(([id, each]) =>
    planStep(pipeline, config, id, streams, isForeign(each) ? DISCARDED : report),
  )
  for (const { place, message } of CodePlan.disagreements(pipeline, steps)) report.error(pathOf(place), message)
  const checked = { steps: CodePlan.withRowChecks(steps, pipeline.sources) }
  for (const step of checked.steps) {
    for (const reason of contextLimits(checked, step))
      report.error(["spec", "computations", step.id], `A cluster cannot run "${step.id}": ${reason}`)
  }
  // C++ code can register the schemas of its own outputs.
  const ofOtherCode = Object.values(spec.computations).flatMap((each) =>
    isForeign(each) ? each.output_stream_ids : [],
  )
  const supplied = [...streams.keys(), ...ofOtherCode].filter((id) => spec.streams[id] === undefined)
  const flow = Check.check(config, { streams: new Map(supplied.map((id) => [id, streams.get(id)])) })
  return {
    steps,
    problems: [...flow, ...own.filter((problem) => !repeats(problem, flow) && !isLeftToWorker(spec, problem))],
  }
}
