// Checks one computation's code against its spec.
import { type Computation, Parameters, TableSchema } from "@weir/core"
import { type Batch, Names, RowCodec } from "@weir/core/unstable"
import type { Yson } from "@weir/yson"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as SchemaIssue from "effect/SchemaIssue"
import type * as Model from "../../unstable/Model.ts"
import type { Findings } from "./Findings.ts"
import { FLOW_PARAMETERS } from "./settings.ts"
import { checkTimerNeed } from "./timerNeeds.ts"

const checkStreams = (
  code: Computation.Any,
  spec: Model.ComputationSpec,
  setup: Batch.Setup,
  report: Findings,
): void => {
  const sources = Object.keys(spec.source_streams)
  const [inputField, inputIds] =
    sources.length > 0 ? ["source_streams", sources] : ["input_stream_ids", spec.input_stream_ids]
  const codeInputs = code.inputs.map((stream) => stream.id)
  for (const id of inputIds) {
    if (!codeInputs.includes(id)) {
      report.error(
        [inputField],
        `"${code.id}" reads "${id}", which is not in its code's inputs. ${Names.hint(id, codeInputs)}`,
      )
    } else if (sources.length > 0 && !setup.inputs.has(id)) {
      report.error([inputField, id], `The source stream "${id}" of "${code.id}" needs columns or a schema in the code.`)
    }
  }
  for (const id of codeInputs.filter((each) => !inputIds.includes(each))) {
    report.warning([inputField], `The code of "${code.id}" has the input "${id}", which the spec never gives it.`)
  }
  for (const { id, schema } of code.outputs) {
    if (!spec.output_stream_ids.includes(id)) {
      const hint = Names.hint(id, spec.output_stream_ids)
      report.error(
        ["output_stream_ids"],
        `The code of "${code.id}" emits to "${id}", which is not in output_stream_ids. ${hint}`,
      )
    }
    const settled = setup.outputs.get(id)
    const missing = schema && settled ? RowCodec.unfilled(settled, schema) : []
    if (missing.length > 0) {
      report.error(
        ["output_stream_ids"],
        `Stream "${id}" requires ${missing.join(", ")}, which "${code.id}" does not write.`,
      )
    }
  }
}

const formatIssues = SchemaIssue.makeFormatterStandardSchemaV1()

export const checkParameters = (
  id: string,
  schema: Schema.Decoder<unknown> | undefined,
  given: Yson.Dictionary,
  report: Findings,
): void => {
  if (schema === undefined) return
  const fields = Predicate.hasProperty(schema, "fields") ? Object.keys(schema.fields as object) : [...given.keys()]
  const unknown = new Set([...given.keys()].filter((name) => !fields.includes(name) && !FLOW_PARAMETERS.has(name)))
  const decoded = Schema.decodeUnknownResult(schema, { errors: "all" })(Parameters.toPlain(given))
  for (const issue of Result.isFailure(decoded) ? formatIssues(decoded.failure.issue).issues : []) {
    const path = (issue.path ?? []).map((part) => (typeof part === "number" ? part : String(part)))
    const which = path.length === 0 ? "The parameters" : `The parameter ${JSON.stringify(path.join("."))}`
    const isMissing = path.length === 1 && !given.has(String(path[0]))
    const typo = isMissing ? Names.closest(String(path[0]), unknown) : undefined
    if (typo !== undefined) unknown.delete(typo)
    const fault = !isMissing
      ? `: ${issue.message}`
      : ` is missing.${typo ? ` Is ${JSON.stringify(typo)} meant for it?` : ""}`
    report.error(["parameters", ...(typo === undefined ? path : [typo])], `${which} of "${id}"${fault}`)
  }
  for (const name of unknown) {
    report.warning(
      ["parameters", name],
      `The code of "${id}" has no parameter ${JSON.stringify(name)}. ${Names.hint(name, fields)}`,
    )
  }
}

export const checkCode = (
  code: Computation.Any,
  spec: Model.ComputationSpec,
  setup: Batch.Setup,
  report: Findings,
): void => {
  checkStreams(code, spec, setup, report)
  checkParameters(code.id, code.parameters, spec.parameters, report)
  const key = Object.entries(code.key ?? {}).map(([name, { type }]) => ({ name, type }))
  for (const mismatch of RowCodec.mismatches(key, setup.keySchema)) {
    report.error(["group_by_schema"], `The key of "${code.id}" differs from the code. ${mismatch}`)
  }
  for (const need of code.timerNeeds ?? []) checkTimerNeed(code.id, need, spec, report)
  if ((code.onTimer ?? code.onTimers) === undefined && setup.timerStreams.length > 0) {
    report.warning(["timer_streams"], `"${code.id}" has timers, but its code has no onTimer.`)
  }
  if ((code.onVisit ?? code.onVisits) === undefined && Object.keys(spec.key_visitor_streams).length > 0) {
    report.warning(["key_visitor_streams"], `"${code.id}" has a key visitor, but its code has no onVisit.`)
  }
}

export const checkPassthrough = (id: string, setup: Batch.Setup, report: Findings): void => {
  for (const [outputId, output] of setup.outputs) {
    for (const [inputId, input] of setup.inputs) {
      const shared = output.columns.filter(({ name }) => TableSchema.indexOf(input, name) >= 0)
      const missing = RowCodec.unfilled(output, input).map((name) => `There is no column ${name}.`)
      for (const mismatch of [...missing, ...RowCodec.mismatches(shared, input)]) {
        report.error(["output_stream_ids"], `"${id}" cannot pass "${inputId}" on to "${outputId}". ${mismatch}`)
      }
    }
  }
}
