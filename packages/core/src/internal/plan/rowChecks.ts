// Finds the Schemas that the rows of each source must pass, so that a row which fails is refused where it is read.
import type * as Cell from "../../Cell.ts"
import type * as Column from "../../Column.ts"
import type { FlowStream } from "../../FlowStreams.ts"
import type * as Plan from "../../unstable/Plan.ts"
import * as RowCodec from "../../unstable/RowCodec.ts"

type Readers = Array<Column.Columns | undefined>

const describing = (streams: ReadonlyArray<FlowStream>, streamId: string): Readers =>
  streams.filter(({ id }) => id === streamId).map(({ columns }) => columns)

/** How the code describes the rows of a stream where it reads them, also after passthroughs. */
const readersOf = (steps: ReadonlyArray<Plan.Step>, sources: ReadonlyArray<FlowStream>, streamId: string): Readers => {
  const reached = new Set([streamId])
  const readers: Readers = []
  for (const id of reached) {
    readers.push(...describing(sources, id))
    for (const { code, source, inputs, outputs, dependencies } of steps) {
      if (source !== undefined || !inputs.has(id)) continue
      if (code !== undefined) readers.push(...describing(code.inputs, id))
      else for (const output of outputs.keys()) if (dependencies.get(output)?.includes(id)) reached.add(output)
    }
  }
  return readers
}

/** Gives `checks` to each source step whose rows have something to check. */
export const withRowChecks = <E>(
  steps: ReadonlyArray<Plan.Step<E>>,
  sources: ReadonlyArray<FlowStream> = [],
): Array<Plan.Step<E>> =>
  steps.map((step) => {
    if (step.source === undefined) return step
    const { code } = step
    const checks = new Map<string, (row: Cell.Row) => void>()
    for (const [id, schema] of code === undefined ? step.outputs : step.inputs) {
      const check = RowCodec.checker(code ? describing(code.inputs, id) : readersOf(steps, sources, id), schema)
      if (check !== undefined) checks.set(id, check)
    }
    return checks.size === 0 ? step : { ...step, checks }
  })
