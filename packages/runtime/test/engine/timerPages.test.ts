// Drives a queue as the epoch loop does, with each commit landing at any moment, and holds it against a plain list.
import { Column, Key, TableSchema } from "@weir/core"
import { Effect, Result } from "effect"
import fc from "fast-check"
import { expect, it } from "vitest"
import { MemoryStore, Store } from "../../src/index.ts"
import { CommitDraft, CheckpointStore } from "../../src/internal/commit/CheckpointStore.ts"
import { TimerQueue } from "../../src/internal/timers/TimerQueue.ts"
import { SHARD } from "./jobs.ts"

const keys = Result.getOrThrow(Key.layout(TableSchema.make([{ name: "key", type: Column.String.type }])))

const small = (max) => fc.integer({ min: 1, max })
const newTimer = fc.record({ trigger: small(6), key: fc.constantFrom(..."abcde"), eventTime: small(9) })

const moves = fc.array(
  fc.oneof(
    fc.record({ add: fc.array(newTimer, { maxLength: 12 }) }),
    { arbitrary: fc.record({ fire: small(4), time: small(6) }), weight: 3 },
    fc.record({ commit: fc.constantFrom("begin", "store", "finish") }),
  ),
  { maxLength: 60, size: "max" },
)

const play = Effect.fnUntraced(function* (script, deduplicate, limit) {
  const store = yield* Store.Store
  const checkpoints = yield* CheckpointStore.open(store, yield* store.acquire(SHARD))
  const queue = yield* TimerQueue.open(checkpoints, { name: "q", streamId: "t", keys, deduplicate, limit: () => limit })
  const waiting = []
  let unsent

  const send = Effect.suspend(() => {
    const commit = unsent
    unsent = undefined
    return commit ? checkpoints.commit(commit) : Effect.void
  })
  const finish = Effect.map(send, () => queue.committed())
  const begin = Effect.map(finish, () => {
    const draft = new CommitDraft()
    queue.flush(draft)
    unsent = checkpoints.prepare(draft)
  })

  const fire = Effect.fnUntraced(function* (time, most) {
    if (queue.needsPage(time)) {
      if (queue.pageNeedsCommit) yield* Effect.andThen(begin, finish)
      yield* queue.readPage()
    }
    const due = []
    queue.takeDue(time, most, time, due)
    for (const { trigger, key } of due) {
      expect(trigger).toBe(Math.min(...waiting.map((each) => each.trigger)))
      const index = waiting.findIndex((each) => each.trigger === trigger && each.key === key.plain[0])
      expect(index, "a timer has fired twice").not.toBe(-1)
      waiting.splice(index, 1)
    }
  })

  for (const move of script) {
    if (move.fire) yield* fire(move.time, move.fire)
    if (move.commit) yield* { begin, store: send, finish }[move.commit]
    for (const timer of move.add ?? []) {
      queue.add({ ...timer, streamId: "t", key: keys.fromPlain([timer.key]) })
      const isKnown = waiting.some(({ trigger, key }) => trigger === timer.trigger && key === timer.key)
      if (!deduplicate || !isKnown) waiting.push(timer)
    }
    expect(queue.nextTrigger).toBeLessThanOrEqual(Math.min(...waiting.map(({ trigger }) => trigger)))
  }
  for (let turns = 2 * waiting.length + 20; turns > 0 && queue.nextTrigger < Infinity; turns--) yield* fire(6, 3)
  yield* Effect.andThen(begin, finish)
  expect({ waiting, stored: yield* store.countTimers(SHARD, "q", Infinity) }).toEqual({ waiting: [], stored: 0 })
})

it("each timer fires once and in order, whenever commits land between the pages", () => {
  fc.assert(
    fc.property(moves, fc.boolean(), fc.constantFrom(1, 2, 4, 8), (script, deduplicate, limit) => {
      Effect.runSync(Effect.provide(play(script, deduplicate, limit), MemoryStore.layer))
    }),
    { numRuns: 200 },
  )
})
