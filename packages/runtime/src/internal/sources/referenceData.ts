import { Plan } from "@weir/core/unstable"

export interface ReferenceFlow {
  /** The source computation, and all that its rows reach. */
  readonly steps: ReadonlyArray<Plan.Step>
  /** Each use, by another computation, of a table that these fill. */
  readonly joins: ReadonlyArray<{ readonly writer: Plan.Step; readonly reader: Plan.Step; readonly table: Plan.Table }>
}

/**
 * Reference data has no event time column, and fills a table that a computation joins which it does not feed. Gives
 * nothing for any other source.
 */
export const referenceFlow = ({ steps }: Plan.Plan, source: Plan.Step): ReferenceFlow | undefined => {
  if (source.eventTime !== undefined) return undefined
  const downstream = new Set([source])
  for (const { outputs } of downstream) {
    for (const step of steps) if (Plan.inputStreamsOf(step).some((id) => outputs.has(id))) downstream.add(step)
  }
  const readers = steps.filter((step) => !downstream.has(step))
  const joins = [...downstream].flatMap((writer) => {
    const filled = writer.tables.filter(Plan.isWritten).map(({ path }) => path)
    return readers.flatMap((reader) =>
      reader.tables.filter(({ path }) => filled.includes(path)).map((table) => ({ writer, reader, table })),
    )
  })
  return joins.length > 0 ? { steps: [...downstream], joins } : undefined
}
