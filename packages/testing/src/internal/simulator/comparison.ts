// Compares what a run has left with what a plain run has.
import { Plan } from "@weir/core/unstable"
import { difference } from "./difference.ts"
import { downstreamOf, type Exception } from "./exceptions.ts"
import { Finding } from "./Finding.ts"
import { LETTERS_PART, type Outcome, outputPart, stepSuffix, tablePart, TIMERS_PART } from "./Outcome.ts"

const inOrder = (plan: Plan.Plan, part: string): boolean => plan.outputs.some((id) => outputPart(id) === part)

/** Says how the first part that differs does so, if one does. */
const firstDifference = (
  outcome: Outcome,
  plain: Outcome,
  isOrdered: (part: string) => boolean,
): string | undefined => {
  for (const [part, lines] of outcome) {
    const found = difference(["in this run", lines], ["in the plain run", plain.get(part)!], {
      inOrder: isOrdered(part),
    })
    if (found !== undefined) return `${part} is not that of a plain run:\n${found}`
  }
  return undefined
}

/** Leaves out all that these steps give. */
const without = (steps: ReadonlyArray<Plan.Step>, outcome: Outcome): Outcome => {
  const rest = new Map(outcome)
  for (const { id, outputs, tables } of steps) {
    for (const streamId of outputs.keys()) rest.delete(outputPart(streamId))
    for (const { path } of tables.filter(Plan.isWritten)) rest.delete(tablePart(path))
    for (const part of [TIMERS_PART, LETTERS_PART]) {
      rest.set(
        part,
        rest.get(part)!.filter((line) => !line.endsWith(stepSuffix(id))),
      )
    }
  }
  return rest
}

/** Whether the outcomes are the same, with the rows of each output in the same order. */
export const isIdentical = (plan: Plan.Plan, outcome: Outcome, plain: Outcome): boolean =>
  firstDifference(outcome, plain, (part) => inOrder(plan, part)) === undefined

/** All that no exception reaches must be identical to a plain run over the same partitions. */
export const compareExactly = (
  plan: Plan.Plan,
  [outcome, plain]: readonly [Outcome, Outcome],
  exceptions: ReadonlyArray<Exception>,
): Finding | undefined => {
  const excused = [
    ...downstreamOf(
      plan,
      exceptions.flatMap(({ stepIds }) => stepIds),
    ),
  ]
  const found = firstDifference(without(excused, outcome), without(excused, plain), (part) => inOrder(plan, part))
  if (found === undefined) return undefined
  const message = `The result depends on batches, caches or faults, and no known exception explains that. ${found}`
  return new Finding({ reason: "NotDeterministic", message })
}

/** A dead letter in a stream has the id of its message, which counts all messages before it. */
const withoutIds = (outcome: Outcome): Outcome =>
  new Map(
    [...outcome].map(([part, lines]) => [
      part,
      lines.map((line) => line.replace(/^(\(computation_id=.*?, message_id=)"(?:[^"\\]|\\.)*"/, "$1…")),
    ]),
  )

/** For `scheduleIndependent`: order aside, all must be as in a plain run over the partitions as they were given. */
export const compareAsSets = (outcome: Outcome, plain: Outcome): Finding | undefined => {
  const found = firstDifference(withoutIds(outcome), withoutIds(plain), () => false)
  if (found === undefined) return undefined
  const message = `The result depends on the schedule, though each input was handled once. ${found}`
  return new Finding({ reason: "DependsOnSchedule", message })
}
