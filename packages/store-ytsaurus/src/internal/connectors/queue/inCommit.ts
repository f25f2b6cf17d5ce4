// Appends to a queue in the store's commit.
import { IllegalArgument, TableSchema } from "@weir/core"
import type { Sink } from "@weir/runtime"
import type { Tables } from "@weir/yt-client"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { optionalColumn } from "../../optionalColumn.ts"
import { checkWritable, picker } from "../columns.ts"
import { asOutput, asStoreError, type Fault, mismatch } from "../faults.ts"
import { capitalized } from "../nodes.ts"
import { eventMeta, heartbeatMeta } from "./meta.ts"
import type { Router } from "./routing.ts"
import { openTarget, requiredOf, type Target } from "./target.ts"

export interface Setup extends Target {
  readonly router: Router | undefined
  /** Unset if no meta is written. */
  readonly metaColumn: string | undefined
  readonly heartbeatMillis: number
  readonly recountMillis: number
}

const TABLET_INDEX = optionalColumn("$tablet_index", "int64")

const open = Effect.fnUntraced(function* (setup: Setup): Effect.fn.Return<Sink.TransactionalWriter, Fault> {
  const { stream, columns, router, metaColumn, requireSyncReplica } = setup
  const queue = yield* openTarget(setup)
  const { cluster, path, label } = queue
  const meta = metaColumn === undefined ? [] : [optionalColumn(metaColumn, "any")]
  yield* checkWritable(meta, queue)
  const [required] = requiredOf(queue)
  if (metaColumn !== undefined && required !== undefined) {
    return yield* mismatch(
      `The column ${JSON.stringify(required.name)} of ${label} is required, so the queue cannot hold the heartbeats of write_flow_queue_meta.`,
    )
  }
  const schema = TableSchema.make([...columns, ...meta, TABLET_INDEX])
  const pick = picker(stream, columns)
  const clock = yield* Clock.clockWith(Effect.succeed)
  const needsCount = router !== undefined || metaColumn !== undefined
  let tablets = needsCount ? yield* cluster.queues.partitionCount(path) : 0
  let countedAt = clock.currentTimeMillisUnsafe()
  let beatAt = -Infinity

  const recount = Effect.gen(function* () {
    if (!needsCount || clock.currentTimeMillisUnsafe() - countedAt < setup.recountMillis) return
    tablets = yield* cluster.queues.partitionCount(path)
    countedAt = clock.currentTimeMillisUnsafe()
  })

  const toRows = (
    { rows, eventMillis, watermarkMillis }: Sink.CommitBatch,
    beats: boolean,
  ): Array<Tables.PartialRow> => {
    const written = rows.map((row, index): Tables.PartialRow => {
      const tablet = router?.(row, tablets)
      return metaColumn === undefined ? [...pick(row), tablet] : [...pick(row), eventMeta(eventMillis[index]), tablet]
    })
    // Last, since the watermark of a heartbeat must not come before these rows.
    for (let tablet = 0; beats && tablet < tablets; tablet++) {
      written.push([...columns.map(() => undefined), heartbeatMeta(watermarkMillis), tablet])
    }
    return written
  }

  const write = (batch: Sink.CommitBatch, beats: boolean): Effect.Effect<void, Fault> =>
    Effect.flatMap(recount, (): Effect.Effect<void, Fault> => {
      try {
        return cluster.tables.insertCells(path, schema, toRows(batch, beats), { requireSyncReplica })
      } catch (error) {
        if (!(error instanceof IllegalArgument)) throw error
        return mismatch(`${capitalized(label)} cannot take a row: ${error.message}.`)
      }
    })

  return (batch) => {
    const now = clock.currentTimeMillisUnsafe()
    const beats = metaColumn !== undefined && batch.watermarkMillis >= 1000 && now - beatAt >= setup.heartbeatMillis
    if (beats) beatAt = now
    const rows = batch.rows.length + (beats ? tablets : 0)
    return rows === 0 ? undefined : { rows, write: asStoreError(write(batch, beats)) }
  }
})

export const appendInCommit = (setup: Setup): Sink.Transactional => ({ openInCommit: asOutput(open(setup)) })
