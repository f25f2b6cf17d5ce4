import { type Cell, Limits } from "@weir/core"
import { type Batch, Plan } from "@weir/core/unstable"
import * as Result from "effect/Result"
import * as RowChanges from "../../RowChanges.ts"
import type * as Source from "../../Source.ts"
import type * as Store from "../../Store.ts"
import type { Series } from "../sharding/ShardAssignment.ts"
import { type DeadLetter, keyOf, pathOf, type StoredLetter, toMap, valuesOf } from "./deadLetterTable.ts"
import { Envelope } from "../steps/Envelope.ts"
import type { CommitDraft, CommitParticipant, CheckpointStore } from "../commit/CheckpointStore.ts"
import { rowBytes } from "../commit/rowBytes.ts"

const MARK = "last-dead-letter"

const LONGEST_ERROR = 10_000

const fits = (cell: Cell.Cell): boolean =>
  typeof cell !== "string" || cell.length * 3 <= Limits.valueBytes || Buffer.byteLength(cell) <= Limits.valueBytes

/** Takes failed inputs into the next commit. Its methods give `false` for one that is too large or deep to keep. */
export class DeadLetterWriter implements CommitParticipant {
  pendingBytes = 0
  /** How many were added since the tally last took them. */
  added = 0
  lastId: number
  /** The time of the epoch, in Unix seconds. */
  now = 0
  readonly #shard: Store.Shard
  readonly #step: number
  #changes: Array<Store.RowChange> = []

  constructor(checkpoints: CheckpointStore, ids: Series) {
    this.#shard = checkpoints.lease
    this.lastId = checkpoints.claim<number>(MARK) ?? ids.last
    this.#step = ids.step
  }

  get pendingRows(): number {
    return this.#changes.length
  }

  addInput(step: Plan.Step, kind: DeadLetter["kind"], input: Batch.Input, error: string): boolean {
    const message = input instanceof Envelope ? input : undefined
    return this.#add({
      computationId: step.id,
      kind,
      streamId: input.streamId,
      key: toMap(Plan.keysOf(step).plainSchema, input.key.plain),
      payload: message ? toMap(step.inputs.get(input.streamId)!, message.row) : null,
      eventTime: input.eventTime,
      trigger: kind === "timer" ? (input as Batch.Timer).trigger : null,
      position: message?.origin?.locate(message.sourceIndex) ?? null,
      original: message?.origin?.original?.(message.sourceIndex) ?? null,
      error,
    })
  }

  addBadRow(step: Plan.Step, { streamId, key }: Pick<Batch.Input, "streamId" | "key">, row: Source.BadRow): boolean {
    const { place: position, bytes: original, reason: error } = row
    const nothing = { payload: null, eventTime: null, trigger: null }
    return this.#add({
      computationId: step.id,
      kind: "row",
      streamId,
      key: toMap(Plan.keysOf(step).plainSchema, key.plain),
      ...nothing,
      position,
      original,
      error,
    })
  }

  remove({ letter, values }: StoredLetter): void {
    this.#changes.push({ key: keyOf(letter), before: values, values: null })
  }

  flush(draft: CommitDraft): void {
    if (this.#changes.length > 0) draft.tables.set(pathOf(this.#shard.pipeline), RowChanges.from(this.#changes))
    if (this.lastId > 0) draft.lazyMarks.set(MARK, this.lastId)
    this.#changes = []
    this.pendingBytes = 0
  }

  #add(parts: Omit<DeadLetter, "shard" | "id" | "failedAt">): boolean {
    const error = parts.error.slice(0, LONGEST_ERROR).toWellFormed()
    const letter = { ...parts, error, shard: this.#shard.shard, id: this.lastId + this.#step, failedAt: this.now }
    // A value that is as deep as YSON allows is too deep inside the letter's map.
    const values = Result.getOrUndefined(Result.try(() => valuesOf(letter)))
    if (values === undefined || !values.every(fits)) return false
    this.#changes.push({ key: keyOf(letter), before: null, values })
    this.pendingBytes += rowBytes(values)
    this.lastId = letter.id
    this.added++
    return true
  }
}
