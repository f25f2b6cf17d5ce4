// What a run is surrounded by: a store, sources and sinks that outlive it, and that a test can watch and disturb.
import type { Cell } from "@weir/core"
import { Effect, Layer, Option } from "effect"
import { Engine, InputError, MemoryStore, Sink, Source, Store, StoreError } from "../../src/index.ts"
import type { StoreErrorReason } from "../../src/index.ts"
import type { Job } from "./jobs.ts"
import { complete, start } from "./time.ts"

/** A source cannot decode this row. */
export const UNREADABLE: Cell.Row = ["unreadable"]

export interface Feed {
  readonly rows: Array<Cell.Row>
  /** A live partition waits for more rows where another would end. */
  live?: boolean
  /** Gives a row's system time. */
  readonly written?: (row: Cell.Row) => number
}

export type Call = keyof Store.Service | "read" | "openSink" | "publish"

export type Interceptor = <A, E>(call: Call, proceed: Effect.Effect<A, E>) => Effect.Effect<A, E>

export const storeFailure = (reason: StoreErrorReason): Effect.Effect<never, StoreError> =>
  Effect.fail(new StoreError({ reason, message: `The store says ${reason}.` }))

const isNote = ({ tables, timers, logs, marks }: Store.Commit): boolean =>
  tables.size + timers.size + logs.size === 0 && [...marks.keys()].join() === "status"

export class World {
  /** The store itself. Calls to it are not watched. */
  readonly store: Store.Service = Effect.runSync(MemoryStore.make)
  /** By stream, then by partition. */
  readonly feeds: Record<string, Record<string, Feed>>
  readonly outputs: Record<string, Array<Cell.Row>>
  readonly lookups: Array<{ readonly path: string; readonly keys: ReadonlyArray<Cell.Cell> }> = []
  /** Those that the store has applied. */
  readonly commits: Array<Store.Commit> = []
  /** The writes of the status alone, which are not among `commits`. */
  readonly notes: Array<Store.Commit> = []
  readonly timerPages: Array<number> = []
  rowsRead = 0
  intercept: Interceptor = (_, proceed) => proceed

  /** A list of rows stands for one finite partition, `p`. */
  constructor(feeds: Record<string, Array<Cell.Row> | Record<string, Feed>>, outputs: ReadonlyArray<string> = ["out"]) {
    this.feeds = Object.fromEntries(
      Object.entries(feeds).map(([stream, feed]) => [stream, Array.isArray(feed) ? { p: { rows: feed } } : feed]),
    )
    this.outputs = Object.fromEntries(outputs.map((stream) => [stream, []]))
  }

  get out(): Array<Cell.Row> {
    return this.outputs.out
  }

  /** Replaces calls of one kind, which are counted from 1. */
  on(
    kind: Call,
    replace: (proceed: Effect.Effect<unknown, unknown>, count: number) => Effect.Effect<unknown, unknown>,
  ): void {
    const earlier = this.intercept
    let count = 0
    this.intercept = (call, proceed) =>
      call === kind ? (replace(earlier(call, proceed), ++count) as typeof proceed) : earlier(call, proceed)
  }

  heal(): void {
    this.intercept = (_, proceed) => proceed
  }

  engine(job: Job, options: Engine.Options = {}): Effect.Effect<Engine.Report, Engine.RunError<unknown>> {
    const layers = Layer.mergeAll(
      Layer.succeed(Store.Store, this.#watchedStore()),
      ...Object.keys(this.feeds).map((stream) => Source.layer(stream, this.#source(stream))),
      ...Object.entries(this.outputs).map(([stream, rows]) => Sink.layer(stream, this.#sink(rows))),
    )
    return Effect.provide(Engine.run(job.pipeline, job.config, { createTables: true, ...options }), layers)
  }

  /** Starts a run, and lets it go as far as it can at the present time. */
  start(job: Job, options?: Engine.Options) {
    return start(this.engine(job, options))
  }

  /** Runs to the end, and moves the clock whenever the run waits for it. */
  run(job: Job, options?: Engine.Options) {
    return Effect.flatMap(this.start(job, options), complete)
  }

  /** The totals that a computation has stored, by key. */
  totals(computationId: string): Effect.Effect<Record<string, Cell.Cell>, StoreError> {
    return Effect.map(this.store.scan(`//state/${computationId}`, { limit: 100_000 }), (rows) =>
      Object.fromEntries(rows.map(([, key, total]) => [key, total])),
    )
  }

  #call<A, E>(call: Call, proceed: Effect.Effect<A, E>): Effect.Effect<A, E> {
    return Effect.suspend(() => this.intercept(call, proceed))
  }

  #watchedStore(): Store.Service {
    const { store } = this
    const noting = <A, E>(call: Call, proceed: Effect.Effect<A, E>, note: (result: A) => unknown) =>
      this.#call(
        call,
        Effect.tap(proceed, (result) => Effect.sync(() => note(result))),
      )
    return {
      ...store,
      acquire: (shard) => this.#call("acquire", store.acquire(shard)),
      scan: (...given) => this.#call("scan", store.scan(...given)),
      readRanges: (...given) => this.#call("readRanges", store.readRanges(...given)),
      readCheckpoint: (shard) => this.#call("readCheckpoint", store.readCheckpoint(shard)),
      readLog: (...given) => this.#call("readLog", store.readLog(...given)),
      readTimers: (...given) =>
        noting("readTimers", store.readTimers(...given), (page) => this.timerPages.push(page.length)),
      lookup: (path, keys) =>
        noting("lookup", store.lookup(path, keys), () => this.lookups.push({ path, keys: keys.map((key) => key[1]) })),
      commit: (lease, commit) =>
        noting("commit", store.commit(lease, commit), () => (isNote(commit) ? this.notes : this.commits).push(commit)),
    }
  }

  #partition(id: string, feed: Feed, position: number): Source.Partition {
    const read = (most: number): Effect.Effect<Source.Chunk, InputError> => {
      const first = position
      const locate = (index: number): string => `${id}, row ${first + index + 1}`
      const ahead = feed.rows.slice(first, first + most)
      const bad = ahead.indexOf(UNREADABLE)
      if (bad === 0) return Effect.fail(new InputError({ message: `${locate(0)}: it cannot be read` }))
      const rows = bad < 0 ? ahead : ahead.slice(0, bad)
      position += rows.length
      this.rowsRead += rows.length
      const status = position < feed.rows.length ? "more" : feed.live ? "waiting" : "end"
      const systemMillis = feed.written && rows.map(feed.written).map((seconds) => seconds * 1000)
      return Effect.succeed({ rows, systemMillis, position: String(position), status, locate })
    }
    return {
      id,
      name: id,
      read: ({ rows }) =>
        this.#call(
          "read",
          Effect.suspend(() => read(rows)),
        ),
    }
  }

  #source(stream: string): Source.Source {
    return {
      open: ({ positions }) =>
        Effect.sync(() =>
          Object.entries(this.feeds[stream]).map(([id, feed]) =>
            this.#partition(id, feed, Number(positions.get(id) ?? 0)),
          ),
        ),
    }
  }

  /** It takes the engine's numbering on trust, so rows that are given twice or not at all show in `published`. */
  #sink(published: Array<Cell.Row>): Sink.Sink {
    const append = (call: Call, rows: ReadonlyArray<Cell.Row>): Effect.Effect<string> =>
      this.#call(
        call,
        Effect.sync(() => String(published.push(...rows))),
      )
    const writer: Sink.Writer = {
      publish: ({ first, rows }) => {
        if (first !== published.length + 1) return Effect.die(`Row ${first} follows row ${published.length}`)
        // In two steps, so that a crash can come between them.
        return Effect.andThen(append("publish", rows.slice(0, 1)), append("publish", rows.slice(1)))
      },
    }
    return {
      open: ({ position, pending }) => {
        const done = published.length - Number(Option.getOrElse(position, () => "0"))
        return Effect.map(append("openSink", pending.rows.slice(done)), (after) => ({ writer, position: after }))
      },
    }
  }
}
