// Where the reading of a partition starts.
import type { Queues } from "@weir/yt-client"
import * as Effect from "effect/Effect"
import { mismatch, type Mismatch } from "../faults.ts"
import type { Consumer } from "./Consumer.ts"

const idOf = ({ queue }: Consumer): string => String(queue.attributes.get("id") ?? "")

/** The next offset, and the id of the queue that it belongs to. */
export const toPosition = (consumer: Consumer, offset: number): string => `${offset} ${idOf(consumer)}`

export const offsetIn = (position: string): number => Number.parseInt(position, 10)

const partitionLabel = ({ queue }: Consumer, index: number): string => `Partition ${index} of ${queue.label}`

export const trimmed = (consumer: Consumer, index: number, from: number, to: number): Effect.Effect<never, Mismatch> =>
  mismatch(
    `${partitionLabel(consumer, index)}: rows ${from} to ${to - 1} were trimmed before they were read. ` +
      `To go on without them, ${consumer.advice(String(to))}`,
  )

/** The later of the committed position and the consumer's offset, or else the first row there is. */
export const startingOffset: (
  consumer: Consumer,
  partition: Queues.Partition,
  position: string | undefined,
  consumed: number | undefined,
) => Effect.Effect<number, Mismatch> = Effect.fnUntraced(function* (
  consumer,
  { index, start, end },
  position,
  consumed,
) {
  const label = partitionLabel(consumer, index)
  const committed = position === undefined ? undefined : offsetIn(position)
  let offset = Math.max(committed ?? start, consumed ?? 0)
  if (offset > end) {
    const shorter = `${label} ends at row ${end}, but it was read up to row ${offset}: the queue seems to have been made anew.`
    if (consumed === undefined || consumed > end) {
      return yield* mismatch(`${shorter} To go on, ${consumer.advice(`the first row to read, such as ${start},`)}`)
    }
    offset = consumed
    yield* Effect.logWarning(`${shorter} Going on at the consumer's offset, ${offset}.`)
  } else if (committed !== undefined && offset > 0 && position !== toPosition(consumer, committed)) {
    yield* Effect.logWarning(
      `${label}: another queue stood at this path before. Going on at row ${offset} all the same.`,
    )
  }
  return offset < start ? yield* trimmed(consumer, index, offset, start) : offset
})
