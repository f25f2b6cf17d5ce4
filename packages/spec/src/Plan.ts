/** A pipeline's code held against its config: all that Weir's engine needs to know before the first message. */
import { Parameters, type Pipeline, TableSchema } from "@weir/core"
import { Names, RowCodec } from "@weir/core/unstable"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as Check from "./Check.ts"
import * as Classes from "./Classes.ts"
import * as Config from "./Config.ts"
import { declaration } from "./internal/plan/declarations.ts"
import * as Problem from "./Problem.ts"
import { SpecError } from "./SpecError.ts"
import { startsWith, valueAt } from "./internal/paths.ts"
import { inFlowOrder, planStep, type Step } from "./internal/plan/computations.ts"
import { completeDocument } from "./internal/plan/complete.ts"
import { isWritten, type Table } from "./internal/plan/tables.ts"
import type { Visitor } from "./internal/plan/visitors.ts"
import { byPosition, type Findings, findings, isError, repeats } from "./internal/plan/Findings.ts"
import { holdsOwnResources, type PlannedResource, planResources } from "./internal/plan/resources.ts"
import { unhonouredSettings } from "./internal/plan/settings.ts"
import { resolveStreams, unfilled } from "./internal/plan/streams.ts"

export type { PlannedResource, Step, Table, Visitor }
export { isWritten }

/** It has no errors, only warnings. `E` is what the handlers fail with. */
export interface Plan<out E = unknown> {
  readonly config: Config.Config
  /** One for each computation, with producers before their consumers. */
  readonly steps: ReadonlyArray<Step<E>>
  readonly streams: ReadonlyMap<string, TableSchema.TableSchema>
  /** Each after those that it depends on. */
  readonly resources: ReadonlyArray<PlannedResource>
  /** How many bytes of state the engine may cache. */
  readonly cacheBytes: number
  readonly warnings: ReadonlyArray<Problem.Problem>
  /** One warning for each setting that the engine does not honour, and can run without. */
  readonly ignored: ReadonlyArray<Problem.Problem>
}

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

/** One store has no clusters, so paths that differ only in theirs are one table. */
const refuseSharedTables = (steps: ReadonlyArray<Step>, report: Findings): void => {
  const writers = new Map<string, Table>()
  for (const table of steps.flatMap((step) => step.tables).filter(isWritten)) {
    const first = writers.get(table.path)
    if (first === undefined) writers.set(table.path, table)
    else {
      report.error(
        pathOf(table),
        `The table ${table.path} has two writers: ${JSON.stringify(first.stateName)} of "${first.computationId}" and ${JSON.stringify(table.stateName)} of "${table.computationId}".`,
      )
    }
  }
}

const pathOf = ({ kind, computationId, stateName }: Table): Problem.Problem["path"] => [
  "spec",
  "computations",
  computationId,
  ...declaration(kind, stateName),
]

const samePlace = (left: Problem.Problem, right: Problem.Problem): boolean =>
  left.path.length === right.path.length && startsWith(left.path, right.path)

/** What is only a warning for a cluster can be an error for the engine. */
const merge = (flow: ReadonlyArray<Problem.Problem>, own: ReadonlyArray<Problem.Problem>): Array<Problem.Problem> => [
  ...flow.filter((problem) => isError(problem) || !own.some((other) => isError(other) && samePlace(other, problem))),
  ...own.filter((problem) => !repeats(problem, flow)),
]

const draft = <E>(
  pipeline: Pipeline.Pipeline<E, unknown, unknown>,
  config: Config.Config,
): { readonly plan: Plan<E>; readonly problems: ReadonlyArray<Problem.Problem> } => {
  const own: Array<Problem.Problem> = []
  const report = findings(config, own)
  const { spec } = config.value
  const streams = resolveStreams(pipeline, spec, report)
  const supplied = new Map([...streams].filter(([id]) => spec.streams[id] === undefined))
  const flowProblems = Check.check(config, { streams: supplied, engine: true })

  matchIds(pipeline, config, report)
  const steps = inFlowOrder(Object.keys(spec.computations).map((id) => planStep(pipeline, config, id, streams, report)))
  if (steps.length === 0) report.error(["spec", "computations"], "The spec has no computations.")
  refuseSharedTables(steps, report)
  const resources = planResources(pipeline, config.value, report)
  const cacheBytes = cacheBytesOf(config, report)

  const ignored: Array<Problem.Problem> = []
  for (const { path, changesResults } of unhonouredSettings(config.document)) {
    if (flowProblems.some((problem) => problem.path.length === path.length && startsWith(problem.path, path))) continue
    if (holdsOwnResources(config.value, path)) continue
    const text = `Weir's engine does not honour ${JSON.stringify(path.at(-1))}`
    if (changesResults) report.error(path, `${text}, and the results would differ without it.`)
    else ignored.push(Problem.warning(config, path, `${text}.`))
  }

  const problems = merge(flowProblems, own).sort(byPosition)
  return { plan: { config, steps, streams, resources, cacheBytes, warnings: problems, ignored }, problems }
}

/** Every problem that `make` would find, and every setting that the engine does not honour. */
export const check = (pipeline: Pipeline.Any, config: Config.Config): ReadonlyArray<Problem.Problem> => {
  const { plan, problems } = draft(pipeline, config)
  return [...problems, ...plan.ignored].sort(byPosition)
}

/** Fails with all problems if any of them is an error. */
export const make = <E>(
  pipeline: Pipeline.Pipeline<E, unknown, unknown>,
  config: Config.Config,
): Effect.Effect<Plan<E>, SpecError> =>
  Effect.suspend(() => {
    const { plan, problems } = draft(pipeline, config)
    return problems.some(isError) ? Effect.fail(new SpecError({ problems })) : Effect.succeed(plan)
  })

/**
 * The config with what only the code knows written in: the streams' schemas, and the `descriptor_layout` of each
 * registered protobuf state. What the file says already stays as it is.
 */
export const complete = (pipeline: Pipeline.Any, config: Config.Config): Effect.Effect<Config.Config, SpecError> =>
  Effect.flatMap(make(pipeline, config), (plan) => Config.parse(Yson.toBinary(completeDocument(pipeline, plan))))

/** Why a table that exists cannot hold its state. */
export const checkTable = (
  plan: Plan,
  table: Table,
  actual: TableSchema.TableSchema,
): ReadonlyArray<Problem.Problem> => {
  const key = TableSchema.keyOf(actual)
  const values = TableSchema.valuesOf(actual)
  const subject = `The table ${table.path}`
  const isOverridden =
    table.kind === "joined" && table.key !== plan.config.value.spec.computations[table.computationId].group_by_schema
  const messages: Array<string> = []
  if (!TableSchema.sameColumns(key, table.key)) {
    messages.push(
      `${subject} has the key ${TableSchema.format(key)}, but the ${isOverridden ? "key_schema_override" : "group_by_schema"} of "${table.computationId}" is ${TableSchema.format(table.key)}. They must be the same.`,
    )
  }
  if (values.columns.length === 0) messages.push(`${subject} has no column besides its key.`)
  if (table.values !== undefined) {
    const state = `the state ${JSON.stringify(table.stateName)} of "${table.computationId}"`
    for (const each of RowCodec.mismatches(table.values.columns, values))
      messages.push(`${subject} does not fit ${state}. ${each}`)
    const missing = unfilled(values, table.values)
    if (missing.length > 0 && isWritten(table))
      messages.push(`${subject} requires ${missing.join(", ")}, which ${state} does not have.`)
  }
  return messages.map((message) => Problem.error(plan.config, [...pathOf(table), "parameters", "path"], message))
}
