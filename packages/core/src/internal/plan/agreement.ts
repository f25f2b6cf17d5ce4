// Compares what the code declares with the plan of a config. The config decides whatever the code leaves out.
import { Yson } from "@weir/yson"
import * as Equal from "effect/Equal"
import type * as Computation from "../../Computation.ts"
import * as Parameters from "../../Parameters.ts"
import type * as Pipeline from "../../Pipeline.ts"
import type * as TableSchema from "../../TableSchema.ts"
import * as Plan from "../../unstable/Plan.ts"
import { type Declarations, declarationsOf } from "./declarations.ts"
import { timingOf } from "./sources.ts"

/** One thing that both may state. It is not compared where `code` is unset. */
interface Statement {
  readonly place: Plan.Place
  readonly what: string
  readonly code: string | undefined
  readonly config: string | undefined
}

const plainNames = ({ columns }: TableSchema.TableSchema): string =>
  `(${columns.flatMap(({ name, expression }) => (expression === undefined ? [name] : [])).join(", ")})`

const listed = (items: Iterable<string>): string => [...items].sort().join(", ") || "none"

const showTime = (rule: Plan.EventTime | undefined): string | undefined =>
  rule && ("read" in rule ? "a function" : `${rule.path.join(".")} in ${rule.format}`)

const showLateness = (millis: number): string => (millis === Infinity ? "not stated" : `${millis} ms`)

const showIdle = (idle: Plan.SourceSettings["idle"]): string | undefined =>
  idle && `${idle.afterMillis} ms with a ratio of ${idle.maxRatio}`

const showTtl = (ttl: Plan.Table["ttl"]): string | undefined =>
  ttl && `${ttl.rows} ms for rows and ${ttl.misses} ms for misses`

const showVisitor = ({ streamId, stateNames, periodMillis, finite, fullFinalPass }: Plan.Visitor): string =>
  `${streamId} (over ${listed(stateNames)}, every ${periodMillis} ms, finite: ${finite}, fullFinalPass: ${fullFinalPass})`

const ofSource = ({ id, timing }: Pipeline.Source, steps: ReadonlyArray<Plan.Step>): Array<Statement> => {
  const step = Plan.writerOf({ steps }, id)
  const place: Plan.Place = step ? { part: "step", stepId: step.id } : { part: "pipeline" }
  if (step?.source === undefined) return [{ place, what: `stream "${id}"`, code: "a source", config: "not a source" }]
  if (timing === undefined) return []
  const { eventTime, latenessMillis, idle } = timingOf(timing, step.outputs.get(id))
  return [
    { place, what: `event time of "${id}"`, code: showTime(eventTime), config: showTime(step.eventTime) },
    {
      place,
      what: `lateness of "${id}"`,
      code: showLateness(latenessMillis),
      config: showLateness(step.source.latenessMillis),
    },
    { place, what: `idle time of "${id}"`, code: showIdle(idle), config: showIdle(step.source.idle) },
  ]
}

const ofTable = (
  pipeline: string,
  table: Plan.Table,
  code: Computation.Any,
  { tables }: Declarations,
): Array<Statement> => {
  const declared = tables.get(table.stateName)
  if (declared === undefined) return []
  const { path, cluster, joinOn, ttl, computation } = declared
  const { internalName } = code.states.find(({ name }) => name === table.stateName)!
  const place = { part: "state", table } as const
  const state = `the state "${table.stateName}" of "${table.computationId}"`
  const ownersPath = computation && Plan.internalPath(pipeline, computation, internalName!)
  return [
    { place, what: `table of ${state}`, code: path ?? ownersPath, config: table.path },
    { place, what: `cluster of ${state}`, code: cluster, config: table.cluster },
    {
      place,
      what: `join key of ${state}`,
      code: joinOn && plainNames(joinOn),
      config: plainNames(table.joinOn?.key ?? table.key),
    },
    { place, what: `cache time of ${state}`, code: showTtl(ttl), config: showTtl(table.ttl) },
  ]
}

const ofParameters = (step: Plan.Step, declared: Yson.Dictionary, given: Yson.Dictionary): Array<Statement> =>
  [...declared]
    .filter(
      ([name, value]) =>
        !given.has(name) || !Equal.equals(Parameters.toPlain(value), Parameters.toPlain(given.get(name)!)),
    )
    .map(([name, value]) => ({
      place: { part: "step", stepId: step.id },
      what: `parameter "${name}" of "${step.id}"`,
      code: Yson.toText(value),
      config: given.has(name) ? Yson.toText(given.get(name)!) : undefined,
    }))

const ofComputation = ({ name, sources }: Pipeline.Any, step: Plan.Step, code: Computation.Any): Array<Statement> => {
  const declared = declarationsOf(code)
  const { id } = step
  const place = { part: "step", stepId: id } as const
  const atKey = { part: "key", stepId: id } as const
  // In code that is written for a config, `key` only gives types, and may name any of the key's columns.
  const key = sources && !code.partitioning ? code.key && `(${Object.keys(code.key).join(", ")})` : undefined
  const isHashed = step.key.columns[0]?.expression !== undefined
  return [
    { place: atKey, what: `key of "${id}"`, code: key, config: plainNames(step.key) },
    {
      place: atKey,
      what: `key of "${id}", which keeps the order of its rows,`,
      code: code.partitioning === "single" ? "()" : undefined,
      config: plainNames(step.key),
    },
    { place: atKey, what: `\`hashKey\` of "${id}"`, code: code.hashKey?.toString(), config: String(isHashed) },
    {
      place,
      what: `list of timer streams of "${id}"`,
      code: declared.timers && listed([...declared.timers].map(([timerId, timeType]) => `${timerId} (${timeType})`)),
      config: listed(step.timers.map((timer) => `${timer.id} (${timer.timeType})`)),
    },
    {
      place,
      what: `list of visitors of "${id}"`,
      code: code.visitors && listed(declared.visitors.map(showVisitor)),
      config: listed(step.visitors.map(showVisitor)),
    },
    ...[...declared.dependsOn].map(([output, parents]) => ({
      place,
      what: `list of streams that "${output}" depends on`,
      code: listed(parents),
      config: listed(step.dependencies.get(output) ?? []),
    })),
    ...step.tables.flatMap((table) => ofTable(name, table, code, declared)),
    ...ofParameters(step, declared.parameters, step.parameters),
    ...ofParameters(step, declared.dynamicParameters, step.dynamicParameters),
  ]
}

/** Where the steps that were made of a config differ from what the code declares. */
export const disagreements = (pipeline: Pipeline.Any, steps: ReadonlyArray<Plan.Step>): Array<Plan.Problem> =>
  [
    ...(pipeline.sources ?? []).flatMap((source) => ofSource(source, steps)),
    ...steps.flatMap((step) => (step.code ? ofComputation(pipeline, step, step.code) : [])),
  ]
    .filter(({ code, config }) => code !== undefined && code !== config)
    .map(({ place, what, code, config = "not set" }) => ({
      place,
      message: `The ${what} is ${code} in the code, but ${config} in the config. Make them the same.`,
    }))
