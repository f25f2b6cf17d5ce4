// Says what a reset would delete, and what the outputs would get twice.
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import { recordNames } from "../commit/recordNames.ts"
import { decoding } from "../commit/storeCalls.ts"
import { pathOf as deadLetterPath } from "../deadLetters/deadLetterTable.ts"
import { SinkMark } from "../sinks/unpublished.ts"
import type { Emptied } from "./emptiedTables.ts"
import { amount, countOf, type Holdings } from "./Holdings.ts"
import { countInbox, inputsOf } from "./inboxes.ts"
import { deletesMark, deletingMessages, isWhole, type Reset } from "./Selection.ts"
import type { StoredPlan } from "./StoredPlan.ts"

/** Sentences for whoever has to confirm a command. */
export interface Preview {
  /** Each thing that goes, such as "3 rows in //shop/spent". */
  readonly deletes: ReadonlyArray<string>
  /** What later runs will do differently, such as the rows that an output gets twice. */
  readonly consequences: ReadonlyArray<string>
}

const deletions = Effect.fnUntraced(function* (
  holdings: Holdings,
  reset: Reset,
  tables: ReadonlyArray<Emptied>,
): Effect.fn.Return<Array<string>, StoreError> {
  const found: Array<string> = []
  const add = (count: number | undefined, noun: string, suffix = ""): void =>
    void (count && found.push(amount(count, noun) + suffix))
  const marks = (kind: string): Array<string> =>
    holdings.namesUnder(`${kind}/`).filter((name) => deletesMark(reset, `${kind}/${name}`))
  for (const { path, columns } of tables) {
    const [count, names] = [yield* holdings.countRows(path), columns?.join(", ")]
    if (count && names && reset.only?.every(({ kind }) => kind === "column"))
      found.push(`the values of ${names} in ${path}`)
    else add(count, `row in ${path}`, names ? ` (${names})` : "")
  }
  for (const name of holdings.timerStreams.filter((each) => deletesMark(reset, `timer/${each}`)))
    add(yield* holdings.countTimers(name), `timer in ${name}`)
  for (const id of marks("sorted"))
    add(yield* holdings.countSorted(id), `row in the queue of "${id}" for event-time order`)
  const edit = deletingMessages(reset)
  const waiting = (yield* holdings.waiting()).filter(({ streamId, readers, source }) => {
    const change = edit({ streamId, readers, columns: [] }, "")
    return (
      isWhole(reset) ||
      change === "delete" ||
      change.readers!.length < readers.length ||
      marks("source").includes(source!)
    )
  })
  add(countOf(waiting), "waiting message")
  for (const id of marks("sink")) add(yield* holdings.countUnpublished(id), `unpublished row in the output "${id}"`)
  if (isWhole(reset))
    add(
      yield* holdings.countRows(deadLetterPath(holdings.pipeline)),
      "dead letter",
      reset.from === undefined ? "" : ", except for those before that time and those of outputs",
    )
  return [
    ...found,
    ...marks("sink").map((id) => `the position of the output "${id}"`),
    ...marks("source").map((name) => `the position of the source ${name}`),
  ]
})

const rereading = (holdings: Holdings, { from, keepTables }: Reset): Array<string> => {
  const time = from === undefined ? undefined : new Date(from).toISOString()
  const outputs = holdings.namesUnder("sink/").flatMap((id) => {
    const count = holdings.all(recordNames.sink(id), SinkMark).reduce((sum, { published }) => sum + published, 0)
    const again =
      time === undefined
        ? "They are not removed, and will be written again"
        : `Those from ${time} on will be written again`
    return count === 0 ? [] : [`The output "${id}" has already received ${amount(count, "row")}. ${again}.`]
  })
  const inCommit = holdings.plan?.sinks.filter(({ id }) => !holdings.namesUnder("sink/").includes(id)) ?? []
  return [
    time === undefined
      ? "The next run reads all input from its start."
      : `The next run skips the rows before ${time}. A total, a window or a join that needs earlier rows will lack them.`,
    ...(keepTables ? ["The other tables keep their rows, so input that is read again is added to them again."] : []),
    ...outputs,
    ...inCommit.map(({ id }) => `The output "${id}" will get its rows again.`),
  ]
}

export const previewReset = Effect.fnUntraced(function* (
  holdings: Holdings,
  before: StoredPlan,
  reset: Reset,
  tables: ReadonlyArray<Emptied>,
  isOfAnother: boolean,
): Effect.fn.Return<Preview, StoreError> {
  if (reset.reopen) {
    const timed = before.steps.filter(({ timers }) => timers.some(({ timeType }) => timeType === "event_time"))
    const consequences = timed.map(
      ({ id }) =>
        `The timers of "${id}" have fired at the end of the input. A window that gets further rows is emitted again, with only those.`,
    )
    return {
      deletes: [],
      consequences: ["The pipeline keeps its state and its positions, and takes more input.", ...consequences],
    }
  }
  const deletes = yield* deletions(holdings, reset, tables)
  const inboxes = yield* Effect.forEach(isWhole(reset) ? inputsOf(before) : [], (input) =>
    Effect.map(countInbox(holdings, input), (counts) => ({ ...counts, stream: input.stream })),
  )
  if (isOfAnother) {
    for (const { stream, retained, unread } of inboxes.filter((inbox) => inbox.retained > 0))
      deletes.push(`${amount(retained, "row")} in the inbox of "${stream}", ${unread || "none"} of them unread`)
  } else if (isWhole(reset)) {
    const expired = inboxes
      .filter((inbox) => inbox.expired > 0)
      .map(
        (inbox) =>
          `The inbox of "${inbox.stream}" no longer has its first ${amount(inbox.expired, "row")}, so their results cannot be computed again.`,
      )
    return { deletes, consequences: [...expired, ...(yield* decoding("sink", () => rereading(holdings, reset)))] }
  }
  const losesState = tables.length > 0 && !isWhole(reset)
  return { deletes, consequences: losesState ? ["Earlier input is not read again, so the state will lack it."] : [] }
})
