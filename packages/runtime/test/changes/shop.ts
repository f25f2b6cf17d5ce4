// A pipeline in which every name and many options can be changed, and a world to run it in.
import { expect } from "@effect/vitest"
import { Aggregate, Cell, DataStream, Pipeline, TableSchema } from "@weir/core"
import { Yson } from "@weir/yson"
import { Effect, Layer, Option, References, Schema } from "effect"
import {
  Changes,
  Engine,
  MemoryStore,
  OutputError,
  RowFormat,
  Sink,
  Source,
  Store,
  StoreError,
} from "../../src/index.ts"
import { Interceptor } from "../../src/unstable.ts"

export const ORIGINAL = {
  name: "shop",
  input: "payment",
  dedupe: "seen",
  window: "minutely",
  output: "sales",
  totals: "spent",
  totalsTable: undefined as string | undefined,
  latest: "latest",
  size: 60_000,
  /** The aggregate's name, the input's field, and the field inside `place`. */
  sum: "total",
  amount: "amount",
  city: "city",
  aggregate: "sum" as "sum" | "max",
  hasFilter: false,
  hasTotals: true,
  hasCount: false,
  /** A further aggregate of the windows. */
  largest: undefined as "required" | "nullable" | undefined,
  /** In place of tumbling windows of `size`. */
  windows: undefined as object | undefined,
  /** Further aggregates, of both the windows and the totals. */
  more: {} as object,
  hasNote: false,
  isFractional: false,
  /** The input's `channel` is text, and later a number. */
  hasChannelCode: false,
  hasSink: true,
}
export type Shape = typeof ORIGINAL

export const pipelineOf = (shape: Shape) => {
  const Place = Schema.Struct({
    [shape.city]: Schema.String,
    ...(shape.hasNote && { note: Schema.optional(Schema.String) }),
  })
  const Payment = Schema.Struct({
    id: Schema.Int,
    user: Schema.String,
    [shape.amount]: Schema.Int,
    score: shape.isFractional ? Schema.Finite : Schema.Int,
    channel: shape.hasChannelCode ? Schema.Int : Schema.String,
    place: Place,
    at: Schema.Int,
  })
  const input = DataStream.input(shape.input, Payment, { time: (row) => row.at, lateness: "20 seconds" })
  const byUser = (shape.hasFilter ? input.pipe(DataStream.filter(() => true)) : input).pipe(
    DataStream.dedupe(shape.dedupe, { by: "id", within: "2 minutes" }),
    DataStream.keyBy("user"),
  )
  const sum = { [shape.sum]: (shape.aggregate === "sum" ? Aggregate.sum : Aggregate.max)(shape.amount) }
  const max = Aggregate.max(shape.amount)
  const largest = shape.largest && { largest: shape.largest === "required" ? max : Aggregate.where(() => true, max) }
  const windows = DataStream.window(shape.window, shape.windows ?? { tumbling: shape.size }, {
    ...sum,
    ...largest,
    ...shape.more,
  })
  const totals = { ...sum, ...(shape.hasCount && { payments: Aggregate.count }), ...shape.more }
  const outputs = [
    byUser.pipe(windows, DataStream.output(shape.output)),
    byUser.pipe(DataStream.toTable(shape.latest)),
    ...(shape.hasTotals ? [byUser.pipe(DataStream.aggregate(shape.totals, totals, { table: shape.totalsTable }))] : []),
  ]
  return Pipeline.make(shape.name, { outputs })
}

export const START = 1_700_000_040_000

/** Some ids come twice, and the times are out of order by less than the lateness. */
export const PAYMENTS = Array.from({ length: 60 }, (_, index) => ({
  id: index % 7 === 6 ? index - 1 : index,
  user: `u${index % 3}`,
  amount: 1 + ((index * 7) % 10),
  score: index,
  channel: String(index % 4),
  city: `c${index % 5}`,
  at: START + index * 5000 - (index % 4) * 6001,
}))

const cellsOf = (shape: Shape, schema: TableSchema.TableSchema, { amount, city, channel, ...rest }) => {
  const fields = {
    ...rest,
    [shape.amount]: amount,
    channel: shape.hasChannelCode ? Number(channel) : channel,
    place: new Map([[shape.city, city]]),
  }
  return schema.columns.map(({ name, type }) => Cell.fromValue(type)(fields[name]))
}

const KILLED = new StoreError({ reason: "Failed", message: "killed" })

const WRITES = ["commit", "write", "acquire", "createTable", "addColumns", "dropTable", "renameTable"] as const

export class World {
  store: Store.Service = Effect.runSync(MemoryStore.make)
  /** The values of each row that the output has got. */
  published: Array<Array<unknown>> = []
  /** How many payments the source has. */
  available = PAYMENTS.length
  /** The calls that have written, or taken a lease. */
  writes = 0
  batchSize = 4
  /** That write is the last: an even one takes effect, an odd one does not, and all later ones fail. */
  diesAt = Infinity

  /** Counts the writes to a store, and lets them fail. */
  watched(store: Store.Service): Store.Service {
    const counting =
      (name) =>
      (...args) =>
        Effect.suspend(() => {
          const write = store[name](...args)
          if (++this.writes < this.diesAt) return write
          return Effect.andThen(
            this.writes === this.diesAt && this.writes % 2 === 0 ? write : Effect.void,
            Effect.fail(KILLED),
          )
        })
    return { ...store, ...Object.fromEntries(WRITES.map((name) => [name, counting(name)])) }
  }

  provide = (effect) =>
    Effect.suspend(() =>
      effect.pipe(
        Effect.provideService(Store.Store, this.watched(this.store)),
        Effect.provideService(Interceptor.Tuner, (plan) => ({ ...plan, commitMillis: 0 })),
        Effect.provideService(References.MinimumLogLevel, "Error"),
      ),
    )

  /** Gives whether the effect was cut short. */
  killing = (after: number, effect) =>
    Effect.suspend(() => {
      this.diesAt = this.writes + after
      return effect.pipe(
        Effect.as(false),
        Effect.catchIf(
          (error: Error) => error === KILLED,
          () => Effect.succeed(true),
        ),
        Effect.ensuring(Effect.sync(() => (this.diesAt = Infinity))),
      )
    })

  source(shape: Shape): Source.Source {
    const open = ({ schema, positions }) =>
      Effect.sync(() => {
        let next = Number(positions.get("0") ?? 0)
        const read = (limit) =>
          Effect.sync(() => {
            const rows = PAYMENTS.slice(next, Math.min(this.available, next + limit.rows)).map((row) =>
              cellsOf(shape, schema, row),
            )
            next += rows.length
            return {
              rows,
              position: `${next}`,
              status: next < this.available ? "more" : "end",
              locate: String,
            } as const
          })
        return [{ id: "0", name: "payments", read }]
      })
    return { open }
  }

  sink: Sink.Sink = {
    open: ({ schema, pending, position }) =>
      Effect.suspend(() => {
        if (Option.isNone(position) && this.published.length > 0)
          return Effect.fail(new OutputError({ message: "The output has rows of another." }))
        const toJson = RowFormat.toJson(schema)
        const publish = ({ first, rows }: Sink.Batch) =>
          Effect.sync(() => {
            this.published.splice(first - 1, rows.length, ...rows.map((row) => Object.values(JSON.parse(toJson(row)))))
            return "somewhere"
          })
        return Effect.map(publish(pending), (position) => ({ writer: { publish }, position }))
      }),
  }

  run(shape: Shape, options: Engine.RunOptions = {}) {
    const layers = [
      Source.layer(shape.input, this.source(shape)),
      shape.hasSink ? Sink.layer(shape.output, this.sink) : Layer.empty,
    ]
    return this.provide(
      Engine.run(pipelineOf(shape), { createTables: true, batchSize: this.batchSize, ...options }).pipe(
        Effect.provide(layers),
      ),
    )
  }

  /** Runs on the first payments, and leaves the rest for later. */
  runUntil(count: number, shape: Shape = ORIGINAL) {
    return Effect.suspend(() => {
      this.available = count
      return Effect.ensuring(
        this.run(shape, { leaveOpen: true }),
        Effect.sync(() => (this.available = PAYMENTS.length)),
      )
    })
  }

  /** Carries out a remedy as its user would. */
  follow(shape: Shape, command: Changes.Command) {
    const pipeline = pipelineOf(shape)
    if (command.name === "rename") return this.provide(Changes.rename(pipeline, command))
    if (command.name === "reset") return this.provide(Changes.reset(pipeline, command))
    const toCode = ({ channel }) => {
      expect(channel).toBeTypeOf("string")
      return { channel: Number(channel) }
    }
    const names = ["payment", "seen-to-minutely", "seen-to-latest", "seen-to-spent", "//shop/latest"]
    const convert = shape.hasChannelCode ? Object.fromEntries(names.map((name) => [name, toCode])) : {}
    return this.provide(Engine.migrateTables(pipeline, { convert }))
  }

  /** Some columns of each row. Nested values are lists, which name no member. */
  rows = Effect.fnUntraced({ self: this }, function* (path: string, ...columns: Array<string>) {
    const schema = Option.getOrThrow(yield* this.store.tableSchema(path))
    const plain = (cell) =>
      String(cell).startsWith("{") ? [...Yson.parseUnsafe(cell).values()].filter((each) => each !== null) : cell
    const rows = yield* this.store.scan(path, { limit: 1000 })
    return rows.map((row) => columns.map((name) => plain(row[TableSchema.indexOf(schema, name)])))
  })
}

export const changed = (changes: Partial<Shape>): Shape => ({ ...ORIGINAL, ...changes })

/** All that a user sees of a pipeline that has run to its end. */
export const outcomeOf = Effect.fnUntraced(function* (world: World, shape: Shape) {
  const totals = shape.hasTotals
    ? yield* world.rows(shape.totalsTable ?? `//${shape.name}/${shape.totals}`, "user", shape.sum)
    : []
  const latest = yield* world.rows(`//${shape.name}/${shape.latest}`, "id", shape.amount, "score", "channel", "place")
  return { published: world.published, totals, latest }
})

export const uninterrupted = Effect.fnUntraced(function* (shape: Shape) {
  const world = new World()
  yield* world.run(shape)
  return yield* outcomeOf(world, shape)
})
