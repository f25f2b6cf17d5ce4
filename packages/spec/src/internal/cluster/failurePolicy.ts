// What a failure policy cannot do in a companion.
import { type Computation, Parameters } from "@weir/core"
import { SetAsideRows } from "@weir/core/unstable"
import * as Duration from "effect/Duration"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type * as Model from "../../unstable/Model.ts"
import type { Findings } from "../plan/Findings.ts"
import { quote } from "../wording.ts"

const DEFAULT_DEADLINE = Duration.seconds(10)

/** What the companion gives one call of a handler. */
const SHARE_OF_DEADLINE = 0.75

/** A worker has one manager, whose `timeout` is the deadline of every batch. */
const deadlineOf = ({ resources }: Model.Spec): Duration.Duration => {
  const manager = Object.values(resources).find((each) => each.resource_class_name.endsWith("CompanionManager"))
  const written = Parameters.toPlain(manager?.parameters.get("timeout") ?? null)
  return Option.getOrElse(Schema.decodeUnknownOption(Parameters.Duration)(written), () => DEFAULT_DEADLINE)
}

/** Without a stream, a late row would fail its batch again and again. */
export const reportSetAsideRows = (spec: Model.ComputationSpec, code: Computation.Any, report: Findings): void => {
  const id = SetAsideRows.streamOf(code)?.id
  if (id === undefined) return
  if (!spec.output_stream_ids.includes(id)) {
    report.error(
      ["output_stream_ids"],
      `A cluster cannot run ${quote(code.id)}: its late rows have nowhere to go. Add ${quote(id)} to its output_stream_ids, with a sink. Or give it the \`late\` option: a stream, or "drop".`,
    )
    return
  }
  for (const input of spec.input_stream_ids.filter((each) => !spec.streams_dependency[id].includes(each))) {
    report.error(
      ["streams_dependency", id],
      `A cluster cannot run ${quote(code.id)}: the late rows of ${quote(input)} cannot reach ${quote(id)}. List that input here.`,
    )
  }
}

export const reportFailurePolicy = (spec: Model.Spec, code: Computation.Any, report: Findings): void => {
  const { deadLetter, timeout } = code.failurePolicy ?? {}
  if (deadLetter === true) {
    report.warning(
      [],
      `On a cluster, a failure of ${quote(code.id)} fails its batch. For dead letters there, give its policy a FailurePolicy.deadLetterStream.`,
    )
  }
  const longest = Duration.millis(Duration.toMillis(deadlineOf(spec)) * SHARE_OF_DEADLINE)
  if (timeout !== undefined && Duration.isGreaterThan(Duration.fromInputUnsafe(timeout), longest)) {
    report.warning(
      [],
      `On a cluster, a call of ${quote(code.id)} times out after ${Duration.format(longest)}, sooner than its policy says. Raise the "timeout" of the companion manager.`,
    )
  }
}
