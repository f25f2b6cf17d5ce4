// Settles each stream's schema, from the spec and from the code.
import type { FlowStreams, Pipeline, TableSchema } from "@weir/core"
import { Plan, RowCodec, SetAsideRows } from "@weir/core/unstable"
import * as Classes from "../../unstable/Classes.ts"
import type * as Model from "../../unstable/Model.ts"
import type { Findings } from "./Findings.ts"

type Code = Pick<Pipeline.Any, "sources" | "computations" | "streams">

type Schemas = Map<string, TableSchema.TableSchema>

/** The streams of the code, but for the source streams, whose ids belong to one computation each. */
const streamsInCode = (pipeline: Code, spec: Model.Spec): ReadonlySet<FlowStreams.FlowStream> =>
  new Set([
    ...(pipeline.sources ?? []),
    ...pipeline.computations.flatMap((code) => code.outputs),
    ...pipeline.computations.flatMap((code) =>
      code.inputs.filter((stream) => spec.computations[code.id]?.source_streams[stream.id] === undefined),
    ),
    ...pipeline.computations.flatMap((code) => {
      const stream = SetAsideRows.streamOf(code)
      return stream && spec.computations[code.id]?.output_stream_ids.includes(stream.id) ? [stream] : []
    }),
    ...pipeline.streams,
  ])

/** A passthrough gives out what it takes in, so one side's schema serves for a side that has none. */
const spreadOverPassthroughs = (spec: Model.Spec, schemas: Schemas): void => {
  const passthroughs = Object.values(spec.computations)
    .filter((computation) => Classes.computation(computation.computation_class_name)?.passthrough)
    .map((computation) => [...computation.input_stream_ids, ...computation.output_stream_ids])
  for (let known = -1; known !== schemas.size;) {
    known = schemas.size
    for (const ids of passthroughs) {
      const schema = ids.map((id) => schemas.get(id)).find((each) => each !== undefined)
      if (schema !== undefined) for (const id of ids) if (!schemas.has(id)) schemas.set(id, schema)
    }
  }
}

export const resolveStreams = (pipeline: Code, spec: Model.Spec, report: Findings): Schemas => {
  const schemas: Schemas = new Map(Object.entries(spec.streams).map(([id, stream]) => [id, stream.schema]))
  for (const { id, schema } of streamsInCode(pipeline, spec)) {
    if (schema === undefined) continue
    const declared = spec.streams[id]?.schema
    const settled = declared ?? Plan.widen(schemas.get(id), schema)
    schemas.set(id, settled)
    const where = declared === undefined ? "is described twice in the code" : "differs from the code"
    for (const mismatch of RowCodec.mismatches(schema.columns, settled)) {
      report.error(["spec", "streams", id, "schema"], `Stream "${id}" ${where}. ${mismatch}`)
    }
  }
  spreadOverPassthroughs(spec, schemas)
  return schemas
}
