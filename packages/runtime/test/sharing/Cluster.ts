// Instances around one store, one group and some topics, each of which a test can pause, mislead or crash.
import { type Cause, Deferred, Effect, Fiber, Latch, Layer, Queue, Stream } from "effect"
import { TestClock } from "effect/testing"
import { Engine, type InputError, MemoryStore, type Sharing, Sink, Source, Store } from "../../src/index.ts"
import type { Job } from "../engine/jobs.ts"
import { complete, start } from "../engine/time.ts"
import { shardOf, Topic } from "./Topic.ts"

export const ADVICE = "Produce it with its key."

export const passTime = (seconds = 1): Effect.Effect<void> => TestClock.adjust(seconds * 1000)

type Call = "acquire" | "commit" | "read" | "publish" | "confirm" | "join" | "news" | "other"

export class Member {
  readonly news = Effect.runSync(Queue.unbounded<ReadonlySet<number>, InputError | Cause.Done>())
  /** While this is closed, it hears nothing and none of its calls goes out. */
  readonly awake = Latch.makeUnsafe(true)
  readonly stopping = Deferred.makeUnsafe<void>()
  /** The shards whose leases it has taken, in order. */
  readonly acquired: Array<number> = []
  /** The shards that have a source open. */
  readonly reading = new Set<number | undefined>()
  /** What the group says, whether or not it has heard. */
  shards: ReadonlyArray<number> = []
  fiber!: Fiber.Fiber<Engine.Report, unknown>
  /** Runs before each call, and may delay it or fail it. */
  before: (call: Call) => Effect.Effect<unknown, unknown> = () => Effect.void

  call<A, E>(call: Call, proceed: Effect.Effect<A, E>): Effect.Effect<A, E> {
    const ready = Effect.suspend(() => this.before(call)) as Effect.Effect<unknown, E>
    return Effect.andThen(ready, this.awake.whenOpen(proceed))
  }

  give(...shards: Array<number>): void {
    this.shards = shards
    Queue.offerUnsafe(this.news, new Set(shards))
  }

  get isRunning(): boolean {
    return this.fiber.pollUnsafe() === undefined
  }

  get ended() {
    return complete(this.fiber)
  }

  get failure() {
    return Effect.flip(this.ended) as Effect.Effect<Error, Engine.Report>
  }

  askToStop(): void {
    Deferred.doneUnsafe(this.stopping, Effect.void)
  }

  get stop() {
    return Effect.andThen(
      Effect.sync(() => this.askToStop()),
      this.ended,
    )
  }

  get crash() {
    return Fiber.interrupt(this.fiber)
  }
}

export interface Layout {
  readonly inputs?: ReadonlyArray<string>
  /** The topic of each output stream. */
  readonly outputs?: Record<string, string>
  readonly store?: Store.Service
}

export class Cluster {
  readonly store: Store.Service
  readonly count: number
  readonly topics: Record<string, Topic>
  /** Those in the group. */
  readonly members = new Set<Member>()
  /** Called when one has joined or left. */
  onChange: () => void = () => {}
  readonly #inputs: ReadonlyArray<string>
  readonly #outputs: Record<string, string>

  constructor(count: number, { inputs = ["in"], outputs = { out: "out" }, store }: Layout = {}) {
    this.count = count
    this.store = store ?? Effect.runSync(MemoryStore.make)
    this.#inputs = inputs
    this.#outputs = outputs
    this.topics = Object.fromEntries(
      [...inputs, ...Object.values(outputs)].map((name) => [name, new Topic(name, count)]),
    )
  }

  get in(): Topic {
    return this.topics.in
  }

  get out() {
    return this.topics.out.rows
  }

  /** Starts an instance. `more` replaces sources and sinks. */
  start(job: Job, shards: Array<number>, options: Engine.RunOptions = {}, member = new Member(), more = Layer.empty) {
    member.give(...shards)
    const layers = Layer.mergeAll(
      Layer.succeed(Store.Store, this.#storeOf(member)),
      ...this.#inputs.map((name) => Source.layer(name, this.#source(member, this.topics[name]))),
      ...Object.entries(this.#outputs).map(([id, name]) => Sink.layer(id, this.#sink(member, this.topics[name]))),
    )
    const settings = { share: true, createTables: true, stop: Deferred.await(member.stopping), ...options }
    const run = Engine.run(job.pipeline, job.config, settings).pipe(Effect.provide(more), Effect.provide(layers))
    return Effect.map(start(run), (fiber) => Object.assign(member, { fiber }))
  }

  /** Deals the shards out in turn. */
  deal(members: ReadonlyArray<Member> = [...this.members]): void {
    const shards = Array.from({ length: this.count }, (_, shard) => shard)
    for (const member of this.members)
      member.give(...shards.filter((shard) => members[shard % members.length] === member))
  }

  #storeOf(member: Member): Store.Service {
    const { store } = this
    return {
      ...store,
      acquire: (shard) =>
        member.call(
          "acquire",
          Effect.tap(store.acquire(shard), () => Effect.sync(() => member.acquired.push(shard.shard))),
        ),
      // Again afterwards, so that a crash can come between a commit and the news of it.
      commit: (...given) =>
        Effect.andThen(member.call("commit", store.commit(...given)), member.call("other", Effect.void)),
      lookup: (...given) => member.call("other", store.lookup(...given)),
      readRanges: (...given) => member.call("other", store.readRanges(...given)),
      readCheckpoint: (...given) => member.call("other", store.readCheckpoint(...given)),
      readLog: (...given) => member.call("other", store.readLog(...given)),
      readTimers: (...given) => member.call("other", store.readTimers(...given)),
    }
  }

  #group(member: Member): Sharing.Group {
    const membership: Sharing.Membership = {
      count: this.count,
      shardOf: (cell) => shardOf(cell, this.count),
      placementAdvice: ADVICE,
      assignments: Stream.tap(Stream.fromQueue(member.news), () => member.call("news", Effect.void)),
      confirm: (shard) =>
        member.call(
          "confirm",
          Effect.sync(() => member.shards.includes(shard)),
        ),
    }
    const change = (edit: () => unknown) => Effect.sync(() => void (edit(), this.onChange()))
    const join = Effect.acquireRelease(
      change(() => this.members.add(member)),
      () => change(() => this.members.delete(member)),
    )
    return { join: member.call("join", Effect.as(join, membership)) }
  }

  #source(member: Member, topic: Topic): Source.Source {
    const partition = (index: number, id: string, position: number): Source.Partition => ({
      id,
      name: id,
      read: ({ rows }) =>
        member.call(
          "read",
          Effect.sync(() => {
            const chunk = topic.read(index, position, rows)
            position += chunk.rows.length
            return chunk
          }),
        ),
    })
    return {
      group: () => this.#group(member),
      open: ({ positions, shard }) => {
        // Every shard calls its partition the same, as nothing forbids.
        const own =
          shard === undefined
            ? topic.partitions.map((_, index) => [index, `p${index}`] as const)
            : [[shard, "p"] as const]
        const opened = Effect.sync(() => {
          member.reading.add(shard)
          return own.map(([index, id]) => partition(index, id, Number(positions.get(id) ?? 0)))
        })
        return Effect.acquireRelease(opened, () => Effect.sync(() => member.reading.delete(shard)))
      },
    }
  }

  #sink(member: Member, topic: Topic): Sink.Sink {
    return {
      takesShards: true,
      open: ({ pending, shard }) => {
        const publish = (batch: Sink.Batch) => member.call("publish", topic.write(shard, batch))
        return Effect.map(member.call("other", topic.write(shard, pending)), (position) => ({
          writer: { publish },
          position,
        }))
      },
    }
  }
}
