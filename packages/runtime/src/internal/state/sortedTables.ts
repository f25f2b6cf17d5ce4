// The tables of sorted states. A plan has them as Flow does, with one row for a key, and the engine gives each entry a row.
import { Cell, Key, TableSchema } from "@weir/core"
import { type Plan, Sorted } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import { StoreError } from "../../Errors.ts"
import * as RowChanges from "../../RowChanges.ts"
import type * as Store from "../../Store.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import type { CommitBudget } from "../commit/commitBudget.ts"
import { CommitDraft } from "../commit/CommitDraft.ts"
import { recordNames } from "../commit/recordNames.ts"
import { rowBytes } from "../commit/rowBytes.ts"
import { retrying } from "../commit/storeCalls.ts"
import type { Ownership } from "./Ownership.ts"

const hasKey = (found: Option.Option<TableSchema.TableSchema>, key: TableSchema.TableSchema): boolean =>
  Option.exists(found, (schema) => TableSchema.sameColumns(TableSchema.keyOf(schema), key))

const expand = Effect.fnUntraced(function* (
  store: Store.Service,
  { steps }: Plan.Plan<unknown>,
  step: Plan.Step,
  table: Plan.Table,
): Effect.fn.Return<Plan.Table, StoreError> {
  const own = step.code?.states.find(({ name }) => name === table.stateName)?.sorted
  if (own === undefined) return table
  const layout = Sorted.besideKey(own, table.key)
  const found = yield* retrying(store.tableSchema(table.path))
  const isPacked = hasKey(found, table.key)
  const key = TableSchema.make([...table.key.columns, ...layout.position.columns])
  const entriesPath = Sorted.entriesPath(table.path)
  // The packed table is empty after the move, so its owner may well have dropped it.
  const hasMoved =
    Option.isNone(found) &&
    !steps.some(({ tables }) => tables.some(({ path }) => path === entriesPath)) &&
    hasKey(yield* retrying(store.tableSchema(entriesPath)), key)
  return {
    ...table,
    path: isPacked || hasMoved ? entriesPath : table.path,
    key,
    values: layout.values,
    sorted: { layout, packedPath: isPacked ? table.path : undefined },
  }
})

export const withSortedTables = <E>(
  store: Store.Service,
  plan: Plan.Plan<E>,
): Effect.Effect<Plan.Plan<E>, StoreError> =>
  Effect.map(
    Effect.forEach(plan.steps, (step) =>
      Effect.map(
        Effect.forEach(step.tables, (table) => expand(store, plan, step, table)),
        (tables) => ({ ...step, tables }),
      ),
    ),
    (steps) => ({ ...plan, steps }),
  )

/** A packed row may take megabytes. */
const PAGE_ROWS = 64

/**
 * Moves a shard's entries out of the table that has them packed. Each commit empties some of its rows and inserts their
 * entries, so a crash at any point loses nothing. Columns that the state does not name stay where they are.
 */
export const unpackTable = Effect.fnUntraced(function* (
  checkpoints: CheckpointStore,
  { path, sorted }: Plan.Table,
  schema: TableSchema.TableSchema,
  ownership: Ownership,
  budget: CommitBudget,
): Effect.fn.Return<void, StoreError> {
  const { store } = checkpoints
  const { layout, packedPath } = sorted!
  if (packedPath === undefined) return
  const packedSchema = Option.getOrThrow(yield* retrying(store.tableSchema(packedPath)))
  const keys = Result.getOrThrow(Key.layout(TableSchema.keyOf(packedSchema)))
  const width = keys.schema.columns.length
  const columns = Sorted.mapping(layout.values, TableSchema.valuesOf(schema))
  const nulls = layout.packing.schema.columns.map(() => null)
  let packed: Sorted.Mapping | undefined
  let [emptied, inserted, bytes]: [Array<RowChanges.RowChange>, Array<RowChanges.RowChange>, number] = [[], [], 0]

  const move = (key: Cell.Row, before: Cell.Row): void => {
    packed ??= Sorted.mapping(layout.packing.schema, TableSchema.valuesOf(packedSchema))
    if (Cell.isAllNull(packed.read(before))) return
    for (const { position, values } of layout.packing.unpack(packed.read(before))) {
      inserted.push({ key: [...key, ...position], values: columns.write(values, null), before: null })
    }
    const rest = packed.write(nulls, before)
    emptied.push({ key, values: Cell.isAllNull(rest) ? null : rest, before })
    bytes += 4 * rowBytes(before)
  }
  const cannotMove = (cause: unknown): StoreError =>
    new StoreError({
      reason: "Invalid",
      message: `The rows of ${packedPath} cannot be moved to ${path}. ${(cause as Error).message}`,
      cause,
    })
  const commit = Effect.suspend(() => {
    if (emptied.length === 0) return Effect.void
    const draft = new CommitDraft()
    draft.tables.set(packedPath, RowChanges.from(emptied)).set(path, RowChanges.from(inserted))
    // The moved entries have serial numbers of their own, so the next one has to be found in the table.
    draft.marks.set(recordNames.serial(path), undefined)
    ;[emptied, inserted, bytes] = [[], [], 0]
    return checkpoints.commitNow(draft)
  })

  for (let after: Cell.Row | undefined, isLast = false; !isLast;) {
    const rows = yield* retrying(store.scan(packedPath, { after, limit: PAGE_ROWS }))
    for (const row of rows) {
      const key = row.slice(0, width)
      if (ownership.owns(keys.fromCells(key)))
        yield* Effect.try({ try: () => move(key, row.slice(width)), catch: cannotMove })
      if (bytes >= budget.bytes || emptied.length + inserted.length >= budget.rows) yield* commit
      after = key
    }
    isLast = rows.length < PAGE_ROWS
  }
  yield* commit
})
