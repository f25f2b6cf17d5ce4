// Matches the sources and sinks that layers provide to the streams of the spec.
import { Names } from "@weir/core"
import { type Plan, Problem, SpecError } from "@weir/spec"
import * as Effect from "effect/Effect"
import * as Sink from "../../Sink.ts"
import * as Source from "../../Source.ts"

export interface Wiring {
  /** By computation, then by its entry in `source_streams`. */
  readonly sources: ReadonlyMap<string, ReadonlyMap<string, Source.Source>>
  /** By stream. */
  readonly sinks: ReadonlyMap<string, Sink.Sink>
}

type Report = (path: Problem.Problem["path"], message: string) => void

interface Slot {
  readonly step: Plan.Step
  readonly sourceId: string
  /** What a layer may call it, the most natural name first. */
  readonly names: ReadonlyArray<string>
}

const slotsOf = (step: Plan.Step): Array<Slot> => {
  const sourceIds = Object.keys(step.spec.source_streams)
  const outputs = sourceIds.length === 1 ? step.spec.output_stream_ids : []
  return sourceIds.map((sourceId) => ({ step, sourceId, names: [...outputs, `${step.id}/${sourceId}`, sourceId] }))
}

const wireSources = (
  plan: Plan.Plan,
  provided: ReadonlyMap<string, Source.Source>,
  report: Report,
): Wiring["sources"] => {
  const slots = plan.steps.flatMap(slotsOf)
  const filled = new Map<Slot, Source.Source>()
  for (const [name, source] of provided) {
    const named = slots.filter((slot) => slot.names.includes(name))
    // A stream's id is unique in the pipeline, and goes before the local id of a source.
    const byStream = named.filter((slot) => slot.step.spec.output_stream_ids.includes(name))
    const [slot, other] = byStream.length > 0 ? byStream : named
    const subject = `An input is given for ${JSON.stringify(name)}`
    const known = slots.map(({ names }) => names[0])
    if (slot === undefined) report(["spec"], `${subject}, which no source feeds. ${Names.hint(name, known)}`)
    else if (other !== undefined)
      report(["spec"], `${subject}, which is the id of several sources. Use one of: ${known.join(", ")}.`)
    else if (filled.has(slot)) report(["spec"], `${subject}, whose source has another input already.`)
    else filled.set(slot, source)
  }
  const sources = new Map(plan.steps.map((step) => [step.id, new Map<string, Source.Source>()]))
  for (const slot of slots) {
    const { step, sourceId, names } = slot
    const source = filled.get(slot)
    if (source !== undefined) sources.get(step.id)!.set(sourceId, source)
    else {
      report(
        ["spec", "computations", step.id, "source_streams", sourceId],
        `Nothing here can read this ${step.spec.source_streams[sourceId].source_class_name}. Put a file in its place with --input ${names[0]}=FILE, or provide a Source layer for "${names[0]}".`,
      )
    }
  }
  return sources
}

const checkSinks = (plan: Plan.Plan, provided: Wiring["sinks"], report: Report): void => {
  const outputs = plan.steps.flatMap((step) => step.spec.output_stream_ids)
  for (const name of provided.keys()) {
    if (outputs.includes(name)) continue
    report(
      ["spec"],
      `An output is given for ${JSON.stringify(name)}, which no computation writes. ${Names.hint(name, outputs)}`,
    )
  }
  for (const step of plan.steps) {
    for (const [sinkId, { sink_class_name, input_stream_ids }] of Object.entries(step.spec.sinks)) {
      for (const stream of input_stream_ids.filter((id) => !provided.has(id))) {
        report(
          ["spec", "computations", step.id, "sinks", sinkId],
          `Nothing here can write to this ${sink_class_name}. Put a file in its place with --output ${stream}=FILE, or provide a Sink layer for "${stream}".`,
        )
      }
    }
  }
}

export const wire: (plan: Plan.Plan) => Effect.Effect<Wiring, SpecError> = Effect.fnUntraced(function* (plan) {
  const problems: Array<Problem.Problem> = []
  const report: Report = (path, message) => void problems.push(Problem.error(plan.config, path, message))
  const sources = wireSources(plan, yield* Source.provided, report)
  const sinks = yield* Sink.provided
  checkSinks(plan, sinks, report)
  if (problems.length > 0) return yield* new SpecError({ problems })
  const read = new Set(plan.steps.flatMap((step) => step.spec.input_stream_ids))
  for (const id of plan.steps.flatMap((step) => step.spec.output_stream_ids)) {
    if (read.has(id) || sinks.has(id)) continue
    yield* Effect.logWarning(
      `Nothing reads the stream "${id}", so its rows are dropped for good. To keep them, start over on a new store with --output ${id}=FILE`,
    )
  }
  return { sources, sinks }
})
