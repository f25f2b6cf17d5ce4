// What a pipeline must be like for instances to share it.
import type { TableSchema } from "@weir/core"
import { Plan, Problem, SpecError } from "@weir/spec"
import * as Effect from "effect/Effect"
import type { Group } from "../../Sharing.ts"
import { referenceFlow } from "../sources/referenceData.ts"
import type { Wiring } from "../run/wiring.ts"

type Refusal = readonly [path: Problem.Problem["path"], message: string]

const at = ({ id }: Plan.Step, ...rest: Array<string>): Problem.Problem["path"] => ["spec", "computations", id, ...rest]

const firstPlainColumn = ({ columns }: TableSchema.TableSchema): string | undefined =>
  columns.find((column) => column.expression === undefined)?.name

/** The column that decides a key's shard. A source computation is keyed by its partition instead. */
const shardColumn = ({ setup, keys }: Plan.Step): string | undefined =>
  setup.isSource ? undefined : firstPlainColumn(keys.schema)

const unsharedSources = ({ steps }: Plan.Plan, { sources }: Wiring): Array<Refusal> =>
  steps.flatMap((step) =>
    [...sources.get(step.id)!]
      .filter(([, source]) => source.group === undefined)
      .map(([name]): Refusal => [
        at(step, "source_streams", name),
        `Instances cannot share the source "${step.id}/${name}". Read it from a topic, or run without --share.`,
      ]),
  )

const unsharedSinks = ({ steps }: Plan.Plan, { sinks }: Wiring): Array<Refusal> =>
  sinks
    .filter(({ sink }) => sink.takesShards !== true)
    .map(({ id, streamId }) => [
      at(
        steps.find(({ spec }) => spec.output_stream_ids.includes(streamId))!,
        "output_stream_ids",
      ),
      `Instances cannot share the sink "${id}". Write it to a topic, or run without --share.`,
    ])

/** The nearest keyed computations upstream, each with the stream by which its messages reach `step`. */
const keyedFeeders = ({ steps }: Plan.Plan, step: Plan.Step): Array<readonly [Plan.Step, string]> =>
  step.spec.input_stream_ids.flatMap((input) => {
    const streams = new Set([input])
    const found = new Set<Plan.Step>()
    for (const stream of streams) {
      for (const feeder of steps.filter(({ spec }) => spec.output_stream_ids.includes(stream))) {
        if (shardColumn(feeder) !== undefined) found.add(feeder)
        else for (const id of feeder.spec.input_stream_ids) streams.add(id)
      }
    }
    return [...found].map((feeder) => [feeder, input] as const)
  })

const changesOfKey = (plan: Plan.Plan, step: Plan.Step): Array<Refusal> => {
  const column = shardColumn(step)
  if (column === undefined) return []
  return keyedFeeders(plan, step)
    .filter(([feeder]) => shardColumn(feeder) !== column)
    .map(([feeder, stream]) => [
      at(step, "group_by_schema"),
      `"${step.id}" is keyed by ${column}, but "${stream}" comes from "${feeder.id}", which is keyed by ${shardColumn(feeder)}. ` +
        `No message passes between shards, so send the stream through a topic: write it with ${column} as its key, and read it back with a source.`,
    ])
}

const keylessMemory = (step: Plan.Step): Array<Refusal> => {
  const { setup, tables, id } = step
  const remembers = setup.timerStreams.length > 0 || tables.some(Plan.isWritten)
  if (setup.isSource || !remembers || shardColumn(step) !== undefined) return []
  const message = `"${id}" has timers or state, but no key column by which instances could share them out. Give its group_by_schema one that is not computed.`
  return [[at(step, "group_by_schema"), message]]
}

/** Each shard loads its own part of reference data first, and knows nothing of how far the others are. */
const foreignReferenceData = (plan: Plan.Plan, source: Plan.Step): Array<Refusal> =>
  (referenceFlow(plan, source)?.joins ?? []).flatMap(({ writer, reader, table }): Array<Refusal> => {
    const column = firstPlainColumn(reader.setup.joiners?.get(table.stateName)?.keySchema ?? reader.keys.schema)
    if (shardColumn(writer) !== undefined && column === shardColumn(reader)) return []
    const section = table.kind === "joined" ? "external_state_joiners" : "state_joiners"
    const message =
      `"${reader.id}" joins ${table.path} by ${column}, so it needs rows that other shards load from "${source.id}", and would miss them at random. ` +
      `Fill the table beforehand, with a pipeline of its own or "weir table import", or key both computations by ${column}.`
    return [[at(reader, section, table.stateName), message]]
  })

/** The ratio is not raised for the user: it is what tells a silent partition from a producer that is down. */
const warnOfIdleRatio = ({ config }: Plan.Plan, step: Plan.Step): Effect.Effect<void> => {
  const ratio = step.spec.watermark_strategy.watermark_generator?.idle_partitions?.max_ratio ?? 0
  const partitionsInShard = Object.keys(step.spec.source_streams).length
  if (!step.setup.isSource || ratio <= 0 || ratio * partitionsInShard >= 1) return Effect.void
  const path = at(step, "watermark_strategy", "watermark_generator", "idle_partitions")
  const message =
    `A max_ratio of ${ratio} counts within each shard, which has one partition of a topic, so none is ever passed over. ` +
    "With 1, a silent partition's watermark follows the clock, and rows that a producer delays by more than out_of_orderness_bound are then late."
  return Effect.logWarning(Problem.format(Problem.warning(config, path, message)))
}

/** Fails with all that keeps the pipeline from being shared. */
export const groupOf = Effect.fnUntraced(function* (
  plan: Plan.Plan,
  wiring: Wiring,
): Effect.fn.Return<Group, SpecError> {
  const { steps, config } = plan
  const sources = [...wiring.sources.values()].flatMap((own) => [...own.values()])
  const refusals: Array<Refusal> = [
    ...unsharedSources(plan, wiring),
    ...unsharedSinks(plan, wiring),
    ...steps.flatMap((step) => [...changesOfKey(plan, step), ...keylessMemory(step)]),
    ...steps.filter(({ setup }) => setup.isSource).flatMap((step) => foreignReferenceData(plan, step)),
  ]
  if (sources.length === 0) refusals.push([["spec"], "The pipeline has no source, so there is nothing to share out."])
  if (refusals.length > 0)
    return yield* new SpecError({ problems: refusals.map(([path, message]) => Problem.error(config, path, message)) })
  for (const step of steps) yield* warnOfIdleRatio(plan, step)
  return sources[0].group!(sources)
})
