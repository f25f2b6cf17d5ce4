import { InputError, type Source } from "@weir/runtime"
import * as Effect from "effect/Effect"
import { type Process, SIMULATED } from "./Process.ts"
import type { Partition } from "./Scenario.ts"

const openPartition = (process: Process, partition: Partition, start: number): Source.Partition => {
  const { id, name, rows, arrivals, writeTimes } = partition
  const { loop, scenario } = process.world
  const what = `reading ${name}`
  let next = start

  const read = (limit: number): Effect.Effect<Source.Chunk, InputError> => {
    if (process.hasFault("failed read")) {
      process.note(`fails at ${what}`)
      return Effect.fail(new InputError({ message: `${SIMULATED}: ${name} cannot be read.` }))
    }
    const partitionsChanged = process.hasFault("source reopened")
    if (partitionsChanged) process.note(`is told to open ${name} again`)
    // A source may give fewer rows than it is asked for, and may learn of its end only at the next read.
    const isShort = scenario.random?.chance(0.2) === true
    const max = isShort ? process.random.upTo(Math.min(limit, rows.length - next)) : limit
    const from = next
    const isReady = (): boolean => next < rows.length && arrivals[next] <= loop.now
    while (next - from < max && isReady()) next++
    if (next > from) process.journal.read({ partition, from, to: next })
    return Effect.succeed({
      rows: rows.slice(from, next),
      systemMillis: writeTimes?.slice(from, next),
      position: String(next),
      status: isShort || isReady() ? "more" : next < rows.length ? "waiting" : "end",
      partitionsChanged,
      locate: (index) => `${name}, row ${from + index + 1}`,
    })
  }

  return {
    id,
    name,
    read: (limit) =>
      process.call(
        "source",
        what,
        Effect.suspend(() => read(limit.rows)),
      ),
  }
}

/** A position is the number of rows before it. */
export const faultySource = (process: Process, partitions: ReadonlyArray<Partition>): Source.Source => ({
  open: ({ positions }) =>
    Effect.sync(() => {
      process.journal.rewind()
      return partitions.map((partition) => openPartition(process, partition, Number(positions.get(partition.id) ?? 0)))
    }),
})
