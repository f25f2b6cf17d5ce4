// The table of a pipeline's dead letters. docs/failures.md describes its columns.
import { Cell, Column, TableSchema } from "@weir/core"
import { ByteString, Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { decoding, retrying } from "../commit/CheckpointStore.ts"

/** An input that was set aside, with its error and all that a replay needs. */
export interface DeadLetter {
  readonly shard: number
  /** Counts from 1, and is never used again, in any shard. */
  readonly id: number
  readonly computationId: string
  /** A `row` is one of a source's that could not be read, or whose event time was refused. */
  readonly kind: "row" | "message" | "timer" | "visit"
  readonly streamId: string
  /** Without computed columns. */
  readonly key: Yson.Dictionary
  /** Null for a timer, a visit, and a row that could not be read. */
  readonly payload: Yson.Dictionary | null
  readonly eventTime: number | null
  readonly trigger: number | null
  /** The place of the source's row that it stems from, such as `hits.jsonl, line 12`. */
  readonly position: string | null
  /** That row as the source had it, if the source keeps rows as bytes. */
  readonly original: Uint8Array | null
  readonly error: string
  /** In Unix seconds. */
  readonly failedAt: number
}

export interface StoredLetter {
  readonly letter: DeadLetter
  readonly values: Cell.Row
}

/** No computation's id has a dot. */
export const pathOf = (pipeline: string): string => `//weir/internal/${encodeURIComponent(pipeline)}/dead.letters`

export const SCHEMA: TableSchema.TableSchema = TableSchema.sorted(
  Column.toSchema({ shard: Column.Int64, id: Column.Int64 }).columns,
  Column.toSchema({
    computation_id: Column.String,
    kind: Column.String,
    stream_id: Column.String,
    key: Column.String,
    payload: Column.String,
    event_time: Column.Int64,
    trigger: Column.Int64,
    position: Column.String,
    original: Column.String,
    error: Column.String,
    failed_at: Column.Int64,
  }).columns,
)

export const keyOf = ({ shard, id }: Pick<DeadLetter, "shard" | "id">): Cell.Row => [shard, id]

export const valuesOf = (letter: DeadLetter): Cell.Row => [
  letter.computationId,
  letter.kind,
  letter.streamId,
  Yson.toText(letter.key),
  letter.payload && Yson.toText(letter.payload),
  letter.eventTime,
  letter.trigger,
  letter.position,
  letter.original && ByteString.fromBytes(letter.original),
  letter.error,
  letter.failedAt,
]

const parseMap = (text: Cell.Cell): Yson.Dictionary => {
  const value = Yson.parseUnsafe(String(text))
  if (!Yson.isMap(value)) throw new Error(`a dead letter has ${text} where a map belongs`)
  return value
}

const fromRow = (row: Cell.Row): StoredLetter => {
  const [
    shard,
    id,
    computationId,
    kind,
    streamId,
    key,
    payload,
    eventTime,
    trigger,
    position,
    original,
    error,
    failedAt,
  ] = row
  const letter = {
    shard,
    id,
    computationId,
    kind,
    streamId,
    key: parseMap(key),
    payload: payload === null ? null : parseMap(payload),
    eventTime,
    trigger,
    position,
    original: original === null ? null : ByteString.toBytes(original as string),
    error,
    failedAt,
  }
  return { letter: letter as DeadLetter, values: row.slice(2) }
}

export const readPage = (
  store: Store.Service,
  pipeline: string,
  after: Pick<DeadLetter, "shard" | "id"> | undefined,
  limit: number,
): Effect.Effect<Array<StoredLetter>, StoreError> =>
  Effect.flatMap(retrying(store.scan(pathOf(pipeline), { after: after && keyOf(after), limit })), (rows) =>
    decoding(() => rows.map(fromRow)),
  )

export const toMap = ({ columns }: TableSchema.TableSchema, row: Cell.Row): Yson.Dictionary =>
  new Map(columns.map(({ name, type }, index) => [name, Cell.toYson(type)(row[index])]))

/** By name, so that a letter outlasts a new column. Throws `IllegalArgument` if it does not fit. */
export const fromMap = ({ columns }: TableSchema.TableSchema, map: Yson.Dictionary): Cell.Row =>
  columns.map(({ name, type }) => Cell.fromYson(type)(map.get(name) ?? null))
