import { describe, expect } from "@effect/vitest"
import { Pipeline } from "@weir/core"
import { Effect, Latch, Layer, Queue } from "effect"
import { type Engine, InputError, OutputError } from "../../src/index.ts"
import { alarm, type Job, job, ones, reader, sorted, summing } from "../engine/jobs.ts"
import { NOW, scenario } from "../engine/time.ts"
import { storeFailure } from "../engine/world.ts"
import { Cluster, Member, passTime } from "./Cluster.ts"

const sum = job([reader("in"), summing()])

/** The totals that were put out, as `a1 a2 b1`. */
const totals = ({ out }: Cluster): string => out.map(([key, , total]) => `${key}${total}`).join(" ")

describe("a shard that moves", () => {
  scenario("goes on from its last commit, and leaves the others undisturbed", function* (logs) {
    const cluster = new Cluster(3)
    cluster.in.produce(...ones("abc"))
    const first = yield* cluster.start(sum, [0, 1, 2])
    const leasesBefore = [...first.acquired]
    first.give(0, 1)
    const second = yield* cluster.start(sum, [2])
    cluster.in.produce(...ones("abc"))
    yield* passTime()
    expect(totals(cluster)).toBe("a1 a2 b1 b2 c1 c2")
    expect([first.acquired, [...first.reading], second.acquired]).toEqual([leasesBefore, [0, 1], [2]])

    second.give()
    first.give(0, 1, 2)
    cluster.in.produce(...ones("c"))
    yield* passTime()
    expect(totals(cluster)).toBe("a1 a2 b1 b2 c1 c2 c3")
    expect([(yield* first.stop).rowsRead, (yield* second.stop).rowsRead]).toEqual([6, 1])
    expect(logs.filter((line) => line.startsWith("Warn"))).toEqual([])
  })

  scenario("commits the work in hand, and starts again if it comes back meanwhile", function* () {
    const cluster = new Cluster(1)
    const handled: Array<number> = []
    const slow = summing(({ payload }) =>
      Effect.andThen(
        Effect.sleep(100),
        Effect.sync(() => handled.push(payload.time)),
      ),
    )
    cluster.in.produce(...ones("aaaa"))
    const member = yield* cluster.start(job([reader("in"), slow], { batch: 1, commitMillis: 60_000 }), [0])
    yield* passTime(0.15)
    member.give()
    member.give(0)
    yield* passTime()
    expect([totals(cluster), handled]).toEqual(["a1 a2 a3 a4", [1, 2, 3, 4]])
    // The first recorded the number of shards.
    expect(member.acquired).toEqual([0, 0, 0])
  })

  for (const [timeType, trigger] of [["event_time", 50] as const, ["current_time", NOW + 30] as const]) {
    scenario(`takes its ${timeType} timers along, and each fires once`, function* () {
      const cluster = new Cluster(2)
      const alarms = job([reader("in", { generator: "out_of_orderness_bound = 0" }), alarm(`time_type = ${timeType}`)])
      cluster.in.produce(["a", 1, trigger], ["b", 2, trigger])
      const first = yield* cluster.start(alarms, [0, 1])
      first.give(0)
      const second = yield* cluster.start(alarms, [1])
      yield* passTime()
      expect(cluster.out).toEqual([])
      cluster.in.produce(["a", 60, 0], ["b", 60, 0])
      yield* passTime(40)
      expect(sorted(cluster.out)).toEqual([`a ${trigger} 1`, `b ${trigger} 2`])
      expect([(yield* first.stop).timersFired, (yield* second.stop).timersFired]).toEqual([1, 1])
    })
  }
})

describe("F14: an owner that was replaced", () => {
  const stallAt = Effect.fnUntraced(function* (call: string, wake: Effect.Effect<unknown, unknown> = Effect.void) {
    const cluster = new Cluster(1)
    const old = yield* cluster.start(sum, [0])
    const stalled = yield* Latch.make()
    old.before = (each) => (each === call ? Effect.andThen(stalled.await, wake) : Effect.void)
    cluster.in.produce(...ones("a"))
    yield* passTime()
    // It is not told.
    old.shards = []
    const next = yield* cluster.start(sum, [0])
    cluster.in.produce(...ones("a"))
    yield* passTime()
    yield* stalled.open
    yield* passTime(30)
    old.before = () => Effect.void
    return { cluster, old, next }
  })

  scenario("commits nothing when it wakes, and leaves the lease alone", function* () {
    const { cluster, old, next } = yield* stallAt("commit")
    expect([totals(cluster), old.acquired, next.acquired]).toEqual(["a1 a2", [0, 0], [0]])
    expect([old.isRunning, old.reading.size]).toEqual([true, 0])
  })

  scenario("remembers nothing when the shard is its own again, though it never heard of the loss", function* () {
    const { cluster, old, next } = yield* stallAt("commit")
    yield* next.stop
    old.shards = [0]
    cluster.in.produce(...ones("a"))
    yield* passTime(30)
    expect(totals(cluster)).toBe("a1 a2 a3")
    expect((yield* old.stop).rowsRead).toBe(1)
  })

  scenario("outlives a sink that shuts it out", function* () {
    const { cluster, old } = yield* stallAt("publish", Effect.fail(new OutputError({ message: "A newer writer." })))
    expect([totals(cluster), old.isRunning]).toEqual(["a1 a2", true])
  })

  scenario("may take the lease late, and the rightful owner takes it back", function* () {
    const cluster = new Cluster(2)
    const rightful = yield* cluster.start(sum, [0])
    const stale = new Member()
    const onItsWay = yield* Latch.make()
    stale.before = (call) => (call === "acquire" ? onItsWay.await : Effect.void)
    yield* cluster.start(sum, [1], {}, stale)
    stale.shards = []
    rightful.give(0, 1)
    cluster.in.produce(...ones("b"))
    yield* passTime()
    yield* onItsWay.open
    for (let round = 0; round < 3; round++) {
      cluster.in.produce(...ones("b"))
      yield* passTime(2)
    }
    expect(totals(cluster)).toBe("b1 b2 b3 b4")
    expect([stale.acquired, rightful.acquired.filter((shard) => shard === 1)]).toEqual([[1], [1, 1]])
    expect([...stale.reading]).toEqual([])
  })
})

describe("an instance", () => {
  scenario("commits all its shards when stopped, leaves the group, and reports their sums", function* () {
    const cluster = new Cluster(3)
    const seen: Array<number> = []
    const onProgress = ({ rowsRead }: Engine.Progress) => Effect.sync(() => void seen.push(rowsRead))
    cluster.in.produce(["a", 1, 90], ["b", 1, 70], ["c", 1, 80], ["c", 2, 0])
    const member = yield* cluster.start(job([reader("in"), alarm()]), [0, 1, 2], { onProgress })
    expect(yield* member.stop).toMatchObject({
      status: "stopped",
      rowsRead: 4,
      streams: new Map([
        ["in", 4],
        ["out", 0],
      ]),
      waitingTimers: [{ computationId: "alarm", count: 3, nextTrigger: 70 }],
    })
    expect([seen.at(-1), seen]).toEqual([4, seen.toSorted()])
    expect([cluster.members.size, member.reading.size]).toEqual([0, 0])
  })

  for (const call of ["join", "acquire"]) {
    scenario(`can be stopped while it waits to ${call}`, function* () {
      const cluster = new Cluster(1)
      yield* (yield* cluster.start(sum, [])).stop
      const member = new Member()
      member.before = (each) => (each === call ? Effect.never : Effect.void)
      yield* cluster.start(sum, [0], {}, member)
      expect(yield* member.stop).toMatchObject({ status: "stopped", rowsRead: 0 })
    })
  }

  scenario("opens the pipeline's layers once", function* () {
    let opened = 0
    const pipeline = Pipeline.provide(Layer.effectDiscard(Effect.sync(() => opened++)))(sum.pipeline)
    const member = yield* new Cluster(3).start({ ...sum, pipeline } as Job, [0, 1, 2])
    expect([opened, member.reading.size]).toEqual([1, 3])
  })

  scenario("waits for a store that is down for a while", function* () {
    const cluster = new Cluster(2)
    const member = yield* cluster.start(sum, [0])
    member.before = (call) => (call === "commit" || call === "acquire" ? storeFailure("Unavailable") : Effect.void)
    member.give(0, 1)
    cluster.in.produce(...ones("ab"))
    yield* passTime(20)
    expect(totals(cluster)).toBe("")
    member.before = () => Effect.void
    yield* passTime(20)
    expect(totals(cluster)).toBe("a1 b1")
  })

  scenario("ends as a whole when one shard fails", function* () {
    const cluster = new Cluster(2)
    cluster.in.produce(...ones("ab"))
    const picky = summing(({ key }) => (key.key === "b" ? Effect.fail("no") : Effect.void))
    const member = yield* cluster.start(job([reader("in"), picky]), [0, 1])
    expect(yield* member.failure).toMatchObject({ _tag: "HandlerError", reason: "no" })
    expect([cluster.members.size, member.reading.size]).toEqual([0, 0])
  })

  scenario("ends when its group fails, or assigns a shard that there is not", function* () {
    const member = yield* new Cluster(2).start(sum, [0])
    yield* Queue.fail(member.news, new InputError({ message: "The group is gone." }))
    expect((yield* member.failure).message).toBe("The group is gone.")
    const other = yield* new Cluster(2).start(sum, [2])
    expect((yield* other.failure).message).toContain("shard 2, but the pipeline has 2 shards")
  })
})

describe("with finite sources", () => {
  scenario("an instance stays until every shard is complete, and takes over from one that crashes", function* () {
    const cluster = new Cluster(2)
    cluster.in.produce(...ones("ab"))
    cluster.in.live = false
    const first = yield* cluster.start(sum, [0])
    const stuck = new Member()
    stuck.before = (call) => (call === "read" ? Effect.never : Effect.void)
    yield* cluster.start(sum, [1], {}, stuck)
    yield* passTime(10)
    expect([totals(cluster), first.isRunning]).toEqual(["a1", true])
    yield* stuck.crash
    first.give(0, 1)
    expect(yield* first.ended).toMatchObject({ status: "complete", rowsRead: 2 })
    expect(totals(cluster)).toBe("a1 b1")
  })

  scenario("all end once the last shard has", function* () {
    const cluster = new Cluster(2)
    cluster.in.live = false
    const members = [yield* cluster.start(sum, [0]), yield* cluster.start(sum, [1])]
    for (const member of members) expect((yield* member.ended).status).toBe("complete")
  })

  scenario("leaveOpen ends an instance when its own shards are read", function* () {
    const cluster = new Cluster(2)
    cluster.in.live = false
    for (const rowsRead of [1, 2]) {
      cluster.in.produce(...ones("a".repeat(rowsRead)))
      const member = yield* cluster.start(sum, [0], { leaveOpen: true })
      expect(yield* member.ended).toMatchObject({ status: "open", rowsRead })
    }
  })
})
