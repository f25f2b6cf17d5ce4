// Matches the sources and sinks that layers provide, by stream or by class, to the streams of the spec.
import { Names } from "@weir/core/unstable"
import { type Plan, Problem, SpecError } from "@weir/spec"
import * as Effect from "effect/Effect"
import * as Connector from "../../Connector.ts"
import * as Sink from "../../Sink.ts"
import * as Source from "../../Source.ts"
import type * as Store from "../../Store.ts"
import { connect, type Entry, pathOf, type Site } from "./connectors.ts"

interface WiredSink {
  /** What its records in the store go by. */
  readonly id: string
  readonly streamId: string
  readonly sink: Sink.Sink | Sink.Transactional
}

export interface Wiring {
  /** By computation, then by its entry in `source_streams`. */
  readonly sources: ReadonlyMap<string, ReadonlyMap<string, Source.Source>>
  readonly sinks: ReadonlyArray<WiredSink>
  /** The parameters that connectors do not honour. */
  readonly ignored: ReadonlyArray<Problem.Problem>
  /** Whether a connector has answered for this setting. */
  readonly hasRead: (path: Problem.Problem["path"]) => boolean
}

interface WiringSite extends Site {
  readonly connected: Array<Entry>
}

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

const report = ({ plan, problems }: Site, path: Problem.Problem["path"], message: string): void =>
  void problems.push(Problem.error(plan.config, path, message))

const fillSlots = (
  site: Site,
  slots: ReadonlyArray<Slot>,
  provided: ReadonlyMap<string, Source.Source>,
): ReadonlyMap<Slot, Source.Source> => {
  const filled = new Map<Slot, Source.Source>()
  for (const [name, source] of provided) {
    const named = slots.filter((slot) => slot.names.includes(name))
    // A stream's id is unique in the pipeline, and goes before the local id of a source.
    const byStream = named.filter((slot) => slot.step.spec.output_stream_ids.includes(name))
    const [slot, other] = byStream.length > 0 ? byStream : named
    const subject = `An input is given for ${JSON.stringify(name)}`
    const known = slots.map(({ names }) => names[0])
    if (slot === undefined) report(site, ["spec"], `${subject}, which no source feeds. ${Names.hint(name, known)}`)
    else if (other !== undefined)
      report(site, ["spec"], `${subject}, which is the id of several sources. Use one of: ${known.join(", ")}.`)
    else if (filled.has(slot)) report(site, ["spec"], `${subject}, whose source has another input already.`)
    else filled.set(slot, source)
  }
  return filled
}

const byClass = <A>(
  site: WiringSite,
  entry: Entry,
  known: Connector.Class<A> | undefined,
  otherwise: string,
): Effect.Effect<A | undefined> => {
  if (known === undefined)
    return Effect.as(
      Effect.sync(() => report(site, pathOf(entry), `${otherwise} ${entry.alternative}`)),
      undefined,
    )
  site.connected.push(entry)
  return connect(site, entry, known)
}

const wireSources = Effect.fnUntraced(function* (site: WiringSite): Effect.fn.Return<Wiring["sources"]> {
  const slots = site.plan.steps.flatMap(slotsOf)
  const filled = fillSlots(site, slots, yield* Source.provided)
  const classes = yield* Connector.providedSources
  const sources = new Map(site.plan.steps.map((step) => [step.id, new Map<string, Source.Source>()]))
  for (const slot of slots) {
    const { step, sourceId: name, names } = slot
    const className = step.spec.source_streams[name].source_class_name
    const entry: Entry = {
      step,
      section: "source_streams",
      name,
      id: `${step.id}/${name}`,
      schema: step.setup.inputs.get(name)!,
      alternative: `Put a file in its place with --input ${names[0]}=FILE, or provide a Source layer for "${names[0]}".`,
    }
    const source =
      filled.get(slot) ??
      (yield* byClass(site, entry, classes.get(className), `Nothing here can read this ${className}.`))
    if (source !== undefined) sources.get(step.id)!.set(name, source)
  }
  return sources
})

const wireSinks = Effect.fnUntraced(function* (site: WiringSite): Effect.fn.Return<Wiring["sinks"]> {
  const { steps, streams } = site.plan
  const provided = yield* Sink.provided
  const classes = yield* Connector.providedSinks
  const outputs = steps.flatMap((step) => step.spec.output_stream_ids)
  const sinks: Array<WiredSink> = [...provided].map(([id, sink]) => ({ id, streamId: id, sink }))
  for (const { id } of sinks.filter((each) => !outputs.includes(each.id))) {
    report(
      site,
      ["spec"],
      `An output is given for ${JSON.stringify(id)}, which no computation writes. ${Names.hint(id, outputs)}`,
    )
  }
  for (const step of steps) {
    for (const [name, { sink_class_name: className, input_stream_ids }] of Object.entries(step.spec.sinks)) {
      for (const streamId of input_stream_ids.filter((id) => !provided.has(id))) {
        const entry: Entry = {
          step,
          section: "sinks",
          name,
          id: `${streamId}/${name}`,
          schema: streams.get(streamId)!,
          alternative: `Put a file in its place with --output ${streamId}=FILE, or provide a Sink layer for "${streamId}".`,
        }
        const sink = yield* byClass(site, entry, classes.get(className), `Nothing here can write to this ${className}.`)
        if (sink !== undefined) sinks.push({ id: entry.id, streamId, sink })
      }
    }
  }
  return sinks
})

export const wire: (pipeline: string, plan: Plan.Plan, store: Store.Service) => Effect.Effect<Wiring, SpecError> =
  Effect.fnUntraced(function* (pipeline, plan, store) {
    const site: WiringSite = { pipeline, plan, store, problems: [], resources: new Set(), connected: [] }
    const sources = yield* wireSources(site)
    const sinks = yield* wireSinks(site)
    // An entry of `sinks` is connected once for each of its streams.
    const problems = [...new Map(site.problems.map((problem) => [Problem.format(problem), problem])).values()]
    const errors = problems.filter((problem) => problem.severity === "error")
    if (errors.length > 0) return yield* new SpecError({ problems: errors })
    const read = new Set(plan.steps.flatMap((step) => step.spec.input_stream_ids))
    for (const id of plan.steps.flatMap((step) => step.spec.output_stream_ids)) {
      if (read.has(id) || sinks.some(({ streamId }) => streamId === id)) continue
      yield* Effect.logWarning(
        `Nothing reads the stream "${id}", so its rows are dropped for good. To keep them, start over on a new store with --output ${id}=FILE`,
      )
    }
    const giveWatermarks = (computationId: unknown): boolean => {
      const own = [...(sources.get(computationId as string)?.values() ?? [])]
      return own.length > 0 && own.every((source) => source.givesWatermarks)
    }
    const hasRead: Wiring["hasRead"] = (path) => {
      if (path.at(-1) === "use_source_watermark") return giveWatermarks(path[2])
      if (path[1] === "resources" || path[3] === "required_resource_ids") return site.resources.size > 0
      return site.connected.some((entry) => pathOf(entry).every((part, index) => index === 0 || part === path[index]))
    }
    return { sources, sinks, ignored: problems, hasRead }
  })
