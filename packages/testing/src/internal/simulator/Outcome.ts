// What a run leaves behind, as lines of text that can be compared.
import { Cell, Key, Payload, TableSchema } from "@weir/core"
import type { Batch, Sorted } from "@weir/core/unstable"
import { DeadLetters, type Engine, Store } from "@weir/runtime"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Stream from "effect/Stream"
import { readTable, type Subject, type Table } from "./Subject.ts"
import { boundText, keyText, rowText, timerText } from "./text.ts"
import type { World } from "./World.ts"

/** By the name of each part, such as `The output "alert"`. */
export type Outcome = ReadonlyMap<string, ReadonlyArray<string>>

export const outputPart = (streamId: string): string => `The output "${streamId}"`
export const tablePart = (path: string): string => `The table ${path}`
export const TIMERS_PART = "The list of waiting timers"
export const LETTERS_PART = "The list of dead letters"

/** By the text of their keys. A row of nulls is no row. */
export const rowsByKey = ({ schema, rows }: Table): Map<string, Cell.Row> => {
  const keys = Result.getOrThrow(Key.layout(TableSchema.keyOf(schema)))
  return new Map(
    rows.flatMap(({ key, values }) =>
      values && !Cell.isAllNull(values) ? [[keyText(keys.fromCells(key)), values]] : [],
    ),
  )
}

export const tableLines = (schema: TableSchema.TableSchema, rows: ReadonlyMap<string, Cell.Row>): Array<string> => {
  const values = TableSchema.valuesOf(schema)
  return [...rows].map(([key, row]) => `${key} has ${rowText(values, row)}`)
}

interface KeyEntries {
  readonly key: Key.Key
  readonly entries: Array<Sorted.Entry>
}

/** The entries of a sorted state, by the text of their keys. */
export const entriesByKey = ({ schema, rows, layout }: Table): Map<string, KeyEntries> => {
  const columns = TableSchema.keyOf(schema).columns.slice(0, -layout!.position.columns.length)
  const keys = Result.getOrThrow(Key.layout(TableSchema.make(columns)))
  const byKey = new Map<string, KeyEntries>()
  for (const row of rows) {
    const key = keys.fromCells(row.key.slice(0, columns.length))
    const id = keyText(key)
    if (!byKey.has(id)) byKey.set(id, { key, entries: [] })
    byKey.get(id)!.entries.push({ position: row.key.slice(columns.length), values: row.values! })
  }
  return byKey
}

export const entryLines = (
  { schema, layout }: Table,
  key: string,
  entries: ReadonlyArray<Sorted.Entry>,
): Array<string> => {
  const columns = TableSchema.valuesOf(schema)
  return entries.map(
    ({ position, values }, index) =>
      `${key} has ${rowText(columns, values)} at ${boundText(layout!, position)}${layout!.isList ? `, as item ${index + 1}` : ""}`,
  )
}

const storedLines = (table: Table): Array<string> =>
  table.layout === undefined
    ? tableLines(table.schema, rowsByKey(table))
    : [...entriesByKey(table)].flatMap(([key, { entries }]) => entryLines(table, key, entries))

/** Ends each line of the lists of timers and of dead letters. */
export const stepSuffix = (stepId: string): string => ` in "${stepId}"`

export const timerName = (stepId: string, timer: Omit<Batch.OutputTimer, "key">, key: string): string =>
  timerText(timer, key) + stepSuffix(stepId)

export const timerLine = (name: string, eventMillis: number): string => `with event time ${eventMillis} ms, the ${name}`

type Letter = Pick<
  DeadLetters.DeadLetter,
  "computationId" | "kind" | "streamId" | "key" | "payload" | "triggerMillis" | "error"
>

/** The engine's own words for a bad row are not compared, nor is the key of a source, which names a partition. */
export const letterLine = ({ computationId, kind, streamId, key, payload, triggerMillis, error }: Letter): string =>
  `${kind} ${Yson.toText(payload ?? key)} of "${streamId}"${triggerMillis === null ? "" : ` at ${triggerMillis} ms`}` +
  (kind === "row" ? "" : `, which fails with "${error.slice(0, 200).toWellFormed()}"`) +
  stepSuffix(computationId)

export const observe = Effect.fnUntraced(function* (
  { pipeline, plan, tables }: Subject,
  { store, published }: World,
  engine: Engine.Running<unknown>,
): Effect.fn.Return<Outcome, unknown> {
  const outcome = new Map<string, ReadonlyArray<string>>()
  for (const [id, rows] of published) {
    outcome.set(
      outputPart(id),
      rows.map(({ row }) => rowText(plan.streams.get(id)!, row)),
    )
  }
  for (const [path, { layout }] of tables) {
    outcome.set(tablePart(path), storedLines(yield* readTable(store, path, layout)))
  }
  const hasTimers = plan.steps.some(({ timers }) => timers.length > 0)
  const timers = (hasTimers ? yield* engine.timers(Number.MAX_SAFE_INTEGER) : []).map((timer) => {
    const { computationId, key, eventMillis } = timer
    return timerLine(timerName(computationId, timer, rowText(key.schema, Payload.toRow(key))), eventMillis)
  })
  const letters = yield* Effect.provideService(Stream.runCollect(DeadLetters.list(pipeline.name)), Store.Store, store)
  return outcome.set(TIMERS_PART, timers).set(LETTERS_PART, letters.map(letterLine))
})
