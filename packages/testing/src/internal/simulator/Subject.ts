// What is simulated: a pipeline with its input rows and its tables, all read into memory once.
import { type Cell, type Pipeline, TableSchema } from "@weir/core"
import { MemoryStore, type Store, type StoreError } from "@weir/runtime"
import type { Plan } from "@weir/spec"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"

/** An entry of `source_streams`. */
export interface Inlet {
  readonly step: Plan.Step
  readonly sourceId: string
  /** What `--input` may call it, the most natural name first. */
  readonly names: ReadonlyArray<string>
  readonly schema: TableSchema.TableSchema
}

/** One partition of the input, as the user gave it. */
export interface Feed {
  readonly inlet: Inlet
  readonly rows: ReadonlyArray<Cell.Row>
}

export interface Table {
  readonly schema: TableSchema.TableSchema
  readonly rows: ReadonlyArray<Store.RowWrite>
}

export interface Subject {
  readonly pipeline: Pipeline.Any
  readonly plan: Plan.Plan
  readonly feeds: ReadonlyArray<Feed>
  /** By path, as they are at the start. */
  readonly tables: ReadonlyMap<string, Table>
  readonly scheduleIndependent: boolean
  /** The services that the caller provides. */
  readonly context: Context.Context<never>
  /** See `hosted`. */
  readonly hanging: Set<string>
}

export const inletsOf = ({ steps }: Plan.Plan): Array<Inlet> =>
  steps.flatMap((step) => {
    const sourceIds = Object.keys(step.spec.source_streams)
    const outputs = sourceIds.length === 1 ? step.spec.output_stream_ids : []
    return sourceIds.map((sourceId) => ({
      step,
      sourceId,
      names: [...outputs, `${step.id}/${sourceId}`, sourceId],
      schema: step.setup.inputs.get(sourceId)!,
    }))
  })

export const pathOf = ({ step, sourceId }: Inlet): string => `${step.id}/${sourceId}`

export const readersOf = ({ steps }: Plan.Plan, streamId: string): Array<Plan.Step> =>
  steps.filter(({ spec }) => spec.input_stream_ids.includes(streamId))

/** The streams that have a sink, or that nothing reads. */
export const outputsOf = (plan: Plan.Plan): Array<string> =>
  plan.steps.flatMap(({ spec }) => {
    const sunk = Object.values(spec.sinks).flatMap((sink) => sink.input_stream_ids)
    return spec.output_stream_ids.filter((id) => sunk.includes(id) || readersOf(plan, id).length === 0)
  })

export const rowCount = (feeds: ReadonlyArray<Feed>): number => feeds.reduce((sum, { rows }) => sum + rows.length, 0)

/** For a memory store, which has all its rows at hand anyway. */
export const readTable = Effect.fnUntraced(function* (
  store: Store.Service,
  path: string,
): Effect.fn.Return<Table, StoreError> {
  const schema = Option.getOrThrow(yield* store.tableSchema(path))
  const width = TableSchema.keyOf(schema).columns.length
  const rows = yield* store.scan(path, { limit: Number.MAX_SAFE_INTEGER })
  return { schema, rows: rows.map((row) => ({ key: row.slice(0, width), values: row.slice(width) })) }
})

export const storeWith = Effect.fnUntraced(function* (tables: Subject["tables"]): Effect.fn.Return<Store.Service> {
  const store = yield* MemoryStore.make
  for (const [path, { schema, rows }] of tables) {
    yield* Effect.orDie(Effect.andThen(store.createTable(path, schema), store.write(path, rows)))
  }
  return store
})
