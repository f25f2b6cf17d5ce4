// Holds a pipeline's code against a config that a cluster is to run.
import type { Pipeline, TableSchema } from "@weir/core"
import { Names } from "@weir/core/unstable"
import * as Check from "../../Check.ts"
import * as Classes from "../../Classes.ts"
import type { Config } from "../../Config.ts"
import type * as Model from "../../Model.ts"
import type { Problem } from "../../Problem.ts"
import { PROFILE_JOINER, PROFILE_MANAGER, SIMPLE_JOINER, SIMPLE_MANAGER } from "../classNames.ts"
import { planStep, type Step } from "../plan/computations.ts"
import { type Findings, findings, repeats } from "../plan/Findings.ts"
import { planResources } from "../plan/resources.ts"
import { resolveStreams } from "../plan/streams.ts"

const ENGINE_STATE_CLASSES = [SIMPLE_MANAGER, SIMPLE_JOINER, PROFILE_MANAGER, PROFILE_JOINER]

/** Its logic is compiled into the worker. */
const isForeign = ({ computation_class_name }: Model.ComputationSpec): boolean => {
  const known = Classes.computation(computation_class_name)
  return !known?.companion && !known?.passthrough
}

/** A worker computes the keys and loads the state, with functions and classes that the engine may lack. */
const isWorkersAffair = ({ computations }: Model.Spec, { path }: Problem): boolean => {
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

export const holdCode = (
  pipeline: Pipeline.Any,
  config: Config,
): {
  readonly steps: ReadonlyArray<Step>
  readonly streams: ReadonlyMap<string, TableSchema.TableSchema>
  readonly problems: ReadonlyArray<Problem>
} => {
  const own: Array<Problem> = []
  const report = findings(config, own)
  const { spec } = config.value
  const streams = resolveStreams(pipeline, spec, report)
  matchIds(pipeline, spec, report.under("spec", "computations"))
  planResources(pipeline, config.value, report)

  const unheard = findings(config, [])
  const steps = Object.entries(spec.computations).map(([id, each]) =>
    planStep(pipeline, config, id, streams, isForeign(each) ? unheard : report),
  )
  // C++ code can register the schemas of its own outputs.
  const ofOtherCode = steps.flatMap((step) => (isForeign(step.spec) ? step.spec.output_stream_ids : []))
  const supplied = [...streams.keys(), ...ofOtherCode].filter((id) => spec.streams[id] === undefined)
  const flow = Check.check(config, { streams: new Map(supplied.map((id) => [id, streams.get(id)])) })
  return {
    steps: steps.map((step) => ({
      ...step,
      spec: { ...step.spec, output_stream_ids: step.spec.output_stream_ids.filter((id) => streams.has(id)) },
    })),
    streams,
    problems: [...flow, ...own.filter((problem) => !repeats(problem, flow) && !isWorkersAffair(spec, problem))],
  }
}
