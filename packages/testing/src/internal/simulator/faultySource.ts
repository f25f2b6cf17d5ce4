import { InputError, type Source } from "@weir/runtime"
import * as Effect from "effect/Effect"
import { type Process, SIMULATED } from "./Process.ts"
import type { Partition } from "./Scenario.ts"

const openPartition = (process: Process, partition: Partition, id: string, start: number): Source.Partition => {
  const { name, rows, arrivals } = partition
  const { loop, scenario } = process.world
  const what = `reading ${name}`
  let next = start

  const read = (limit: number): Effect.Effect<Source.Chunk, InputError> => {
    if (process.meets("failed read")) {
      process.note(`fails at ${what}`)
      return Effect.fail(new InputError({ message: `${SIMULATED}: ${name} cannot be read.` }))
    }
    const partitionsChanged = process.meets("source reopened")
    if (partitionsChanged) process.note(`is told to open ${name} again`)
    // A source may give fewer rows than it is asked for, and may learn of its end only at the next read.
    const isShort = scenario.dice?.chance(0.2) === true
    const most = isShort ? process.dice.upTo(Math.min(limit, rows.length - next)) : limit
    const from = next
    const isReady = (): boolean => next < rows.length && arrivals[next] <= loop.now
    while (next - from < most && isReady()) next++
    if (next > from) process.journal.add({ partition, from, to: next })
    return Effect.succeed({
      rows: rows.slice(from, next),
      systemMillis: arrivals.slice(from, next).map(Math.floor),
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
      return partitions.map((partition, index) =>
        openPartition(process, partition, String(index), Number(positions.get(String(index)) ?? 0)),
      )
    }),
})
