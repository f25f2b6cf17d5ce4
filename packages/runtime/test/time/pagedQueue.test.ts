// Checks a queue against a sorted list, while its commits reach the store at any moment.
import { Effect } from "effect"
import fc from "fast-check"
import { expect, it } from "vitest"
import { MemoryStore, type Store } from "../../src/index.ts"
import { CheckpointStore } from "../../src/internal/commit/CheckpointStore.ts"
import { CommitDraft } from "../../src/internal/commit/CommitDraft.ts"
import { PagedQueue } from "../../src/internal/timers/PagedQueue.ts"
import { SHARD } from "../engine/jobs.ts"

const upTo = (max: number) => fc.integer({ min: 1, max })
const item = fc.record({ trigger: upTo(6), key: fc.constantFrom(..."abcde"), eventTime: upTo(9) })

const moves = fc.array(
  fc.oneof(
    { weight: 3, arbitrary: fc.record({ add: fc.array(item, { maxLength: 8 }) }) },
    { weight: 3, arbitrary: fc.record({ take: upTo(4), through: upTo(6) }) },
    { weight: 2, arbitrary: fc.record({ remove: fc.nat(30) }) },
    { weight: 5, arbitrary: fc.record({ commit: fc.constantFrom("begin", "begin", "store", "crash") }) },
  ),
  { maxLength: 80, size: "max" },
)

type Move = typeof moves extends fc.Arbitrary<Array<infer A>> ? A : never

/** Only a queue whose entries collapse gets one twice, and only the others have entries removed. */
type Kind = "collapsing" | "removing" | "with payloads"

const inOrder = (left: Store.Timer, right: Store.Timer): number =>
  left.trigger - right.trigger || (left.key < right.key ? -1 : 1)

const play = Effect.fnUntraced(function* (script: ReadonlyArray<Move>, kind: Kind, limit: number) {
  const store = yield* MemoryStore.make
  const checkpoints = yield* CheckpointStore.open(store, yield* store.acquire(SHARD))
  const encode = kind === "with payloads" ? (value: string) => value : undefined
  const open = () => new PagedQueue<string>(checkpoints, { name: "queue", limit: () => limit, encode })
  let queue = open()
  let waiting: Array<Store.Timer> = []
  let stored: Array<Store.Timer> = []
  let inFlight: { commit: Store.Commit | undefined; waiting: Array<Store.Timer> } | undefined
  let serial = 0

  const finish = Effect.gen(function* () {
    if (inFlight?.commit !== undefined) yield* checkpoints.commit(inFlight.commit)
    stored = inFlight?.waiting ?? stored
    inFlight = undefined
    expect(yield* store.readTimers(SHARD, "queue", { from: 0, limit: 100 })).toEqual(stored)
  })
  const begin = Effect.map(finish, () => {
    const draft = new CommitDraft()
    queue.flush(draft)
    const { firedBefore = 0 } = draft.timers.get("queue") ?? {}
    expect(firedBefore).toBeLessThanOrEqual(waiting[0]?.trigger ?? Infinity)
    expect([queue.pendingRows, queue.pendingBytes]).toEqual([0, 0])
    inFlight = { commit: checkpoints.prepare(draft), waiting }
  })
  const crash = Effect.sync(() => {
    ;[queue, waiting, inFlight] = [open(), stored, undefined]
  })

  const add = ({ trigger, key, eventTime }: Store.Timer): void => {
    const equal = waiting.find((each) => each.trigger === trigger && each.key === key)
    if (equal !== undefined && kind !== "collapsing") return
    const payload = encode && `payload ${++serial}`
    queue.add(trigger, key, eventTime, payload, payload?.length)
    const added = { trigger, key, eventTime: Math.min(eventTime, equal?.eventTime ?? Infinity), payload }
    waiting = [...waiting.filter((each) => each !== equal), added].sort(inOrder)
  }

  const take = Effect.fnUntraced(function* (count: number, through: number) {
    for (let left = count; left > 0; left--) {
      while (queue.needsPage(through)) yield* queue.readPage()
      expect(queue.nextTrigger).toBe(waiting[0]?.trigger ?? Infinity)
      if (queue.nextTrigger > through) return
      const { trigger, key, eventTime, value, payload } = queue.first
      expect({ trigger, key, eventTime, payload: value ?? payload }).toEqual(waiting[0])
      queue.shift()
      waiting = waiting.slice(1)
    }
  })

  for (const move of script) {
    if ("add" in move) move.add.forEach(add)
    else if ("take" in move) yield* take(move.take, move.through)
    else if ("commit" in move) yield* { begin, store: finish, crash }[move.commit]
    else if (kind !== "collapsing" && waiting.length > 0) {
      const removed = waiting[move.remove % waiting.length]
      queue.remove(removed.trigger, removed.key)
      waiting = waiting.filter((each) => each !== removed)
    }
    const known = queue.due(4, Infinity).map(({ trigger, key, eventTime }) => ({ trigger, key, eventTime }))
    const due = waiting.filter(({ trigger }) => trigger <= 4).map((each) => ({ ...each, payload: undefined }))
    expect(known).toEqual(queue.isLoadedThrough(4) ? due : due.slice(0, known.length))
    expect(queue.nextTrigger).toBeLessThanOrEqual(waiting[0]?.trigger ?? Infinity)
  }
  yield* take(Infinity, 6)
  yield* Effect.andThen(begin, finish)
  expect(stored).toEqual([])
})

it.each<Kind>(["collapsing", "removing", "with payloads"])(
  "a queue gives each entry once and in order, whenever its commits land (%s)",
  (kind) =>
    fc.assert(
      fc.property(moves, fc.constantFrom(1, 2, 4, 8, 100), (script, limit) =>
        Effect.runSync(play(script, kind, limit)),
      ),
      { numRuns: Number(process.env.WEIR_RUNS ?? 150) },
    ),
)
