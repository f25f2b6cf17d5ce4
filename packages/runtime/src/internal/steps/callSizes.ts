// How much of a budget one call has used.
import type { Batch } from "@weir/core/unstable"
import { rowBytes } from "../commit/rowBytes.ts"
import type { CacheSlot } from "../state/StateCache.ts"

const TIMER_BYTES = 128

/** A row that the batch has changed before counts only with what it has grown by. */
export const bytesOf = (call: Batch.Call): number => {
  let bytes = 0
  for (let write = call.lastWrite; write !== undefined; write = write.earlier) {
    const { slot, row, replaced } = write
    bytes += rowBytes(row) - (replaced === (slot as CacheSlot).loaded ? 0 : rowBytes(replaced))
  }
  for (const { messages, timers } of call.groups) {
    for (const { row } of messages) bytes += rowBytes(row)
    bytes += timers.length * TIMER_BYTES
  }
  return bytes
}

/** How many rows of the store it may write. */
export const rowsOf = (call: Batch.Call): number => {
  let rows = 0
  for (let write = call.lastWrite; write !== undefined; write = write.earlier) rows++
  for (const { messages, timers } of call.groups) rows += messages.length + timers.length
  return rows
}
