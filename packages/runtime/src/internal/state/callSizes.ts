// How much of a budget one call has used.
import type { Batch } from "@weir/core/unstable"
import { rowBytes } from "../commit/rowBytes.ts"
import type { CacheSlot } from "./StateCache.ts"

const TIMER_BYTES = 128

const groupBytes = ({ messages, timers }: Batch.Group): number => {
  let bytes = timers.length * TIMER_BYTES
  for (let index = 0; index < messages.length; index++) bytes += rowBytes(messages[index].row)
  return bytes
}

/** A row that the batch has changed before counts only with what it has grown by. */
export const bytesOf = (call: Batch.Call): number => {
  let bytes = 0
  for (let write = call.lastWrite; write !== undefined; write = write.earlier) {
    const { slot, row, replaced } = write
    bytes += rowBytes(row) - (replaced === (slot as CacheSlot).loaded ? 0 : rowBytes(replaced))
  }
  for (const group of call.laterGroups) bytes += groupBytes(group)
  return bytes + groupBytes(call)
}

/** How many rows of the store it may write. */
export const rowsOf = (call: Batch.Call): number => {
  let rows = call.messages.length + call.timers.length
  for (let write = call.lastWrite; write !== undefined; write = write.earlier) rows++
  for (const { messages, timers } of call.laterGroups) rows += messages.length + timers.length
  return rows
}
