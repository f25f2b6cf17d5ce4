import { Cell, type TableSchema } from "@weir/core"
import { OutputError, type Sink } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { notExactlyOnce } from "./Finding.ts"
import { type Process, SIMULATED } from "./Process.ts"
import { rowText } from "./text.ts"

export interface Published {
  readonly row: Cell.Row
  /** How many entries the history had then. */
  readonly committed: number
}

/** It keeps each row once, by its number, and checks what the engine promises every sink. */
export const faultySink = (process: Process, streamId: string, published: Array<Published>): Sink.Sink => {
  const { world, random } = process
  const refuse = (problem: string): Effect.Effect<never> =>
    world.report(notExactlyOnce(`The sink of "${streamId}" ${problem}`))

  const write = (schema: TableSchema.TableSchema, { first, rows }: Sink.Batch): Effect.Effect<void> =>
    Effect.suspend(() => {
      if (first > published.length + 1) return refuse(`has ${published.length} rows, and is given row ${first}.`)
      for (const [index, row] of rows.entries()) {
        const earlier = (published[first + index - 1] ??= { row, committed: world.history.entries.length }).row
        if (!Cell.sameRows(earlier, row)) {
          const [was, is] = [earlier, row].map((each) => rowText(schema, each))
          return refuse(`is given ${is} as row ${first + index}, which was ${was}.`)
        }
      }
      return Effect.void
    })

  const publish = Effect.fnUntraced(function* (schema: TableSchema.TableSchema, after: number, batch: Sink.Batch) {
    const { first, rows } = batch
    if (first !== after + 1) return yield* refuse(`stands after row ${after}, and is given row ${first}.`)
    if (rows.length === 0) return String(after)
    const what = `rows ${first} to ${after + rows.length} of "${streamId}"`
    if (process.hasFault("slow sink")) {
      const millis = random.upTo(random.pick([1000, 120_000]))
      process.note(`waits ${millis} ms to publish ${what}`)
      yield* world.loop.sleep(millis)
    }
    // In two parts, so that a fault can leave it half done.
    const cut = random.upTo(rows.length)
    yield* process.call("sink", `publishing ${cut} of ${what}`, write(schema, { first, rows: rows.slice(0, cut) }))
    if (process.hasFault("failed sink")) {
      process.note(`fails after publishing ${cut} of ${what}`)
      return yield* new OutputError({ message: `${SIMULATED}: "${streamId}" cannot be written.` })
    }
    yield* process.call("sink", `publishing ${what}`, write(schema, { first: first + cut, rows: rows.slice(cut) }))
    process.note(`has published ${what}`)
    return String(after + rows.length)
  })

  return {
    open: ({ schema, position: committed, pending }) => {
      let position = Option.getOrElse(committed, () => "0")
      const writer: Sink.Writer = {
        publish: (batch) => Effect.map(publish(schema, Number(position), batch), (next) => (position = next)),
      }
      return Effect.map(writer.publish(pending), () => ({ writer, position }))
    },
  }
}
