/**
 * Runs a whole pipeline on the real engine, under a test's control. It uses the `Store` that is provided, or else a new
 * memory store. Every operation returns once the pipeline has caught up and committed.
 */
import {
  type FlowStreams,
  type IllegalArgument,
  type Pipeline,
  type StateDescriptors,
  type TableSchema,
  UnixTime,
} from "@weir/core"
import { Engine, MemoryStore, Sink, Source, Store } from "@weir/runtime"
import { type Config, Plan } from "@weir/spec"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Scope from "effect/Scope"
import * as TestClock from "effect/testing/TestClock"
import {
  checked,
  type ConfigInput,
  decodeRows,
  encodeRows,
  type KeyValues,
  loadConfig,
  named,
  refuse,
  tableOf,
} from "./internal/arguments.ts"
import { RecordingSink } from "./internal/RecordingSink.ts"
import { ScriptedSource } from "./internal/ScriptedSource.ts"
import { tableAccess } from "./internal/TableAccess.ts"

export type { ConfigInput, KeyValues }

export interface Options {
  /** How many partitions each input has, by stream. By default one. */
  readonly partitions?: Readonly<Record<string, number>> | undefined
  readonly batchSize?: number | undefined
  readonly cacheBytes?: number | undefined
}

export interface SendOptions {
  /** For a source that takes its event time from no column. By default it is the wall clock's. */
  readonly eventTime?: number | undefined
  readonly partition?: number | undefined
}

export interface StateOptions {
  /** Needed only where several computations have a state of this name. */
  readonly computation?: string | undefined
}

export interface PendingTimer {
  readonly computationId: string
  readonly streamId: string
  readonly key: KeyValues
  readonly trigger: UnixTime.UnixTime
  readonly eventTime: UnixTime.UnixTime
}

type Step<A, E> = Effect.Effect<A, Engine.RunError<E> | IllegalArgument>

type Value<D> = StateDescriptors.Value<D>

export interface TestPipeline<E, LayerE = never> {
  /** Gives the rows to the stream's source, as one batch if they fit. */
  send<A>(
    stream: FlowStreams.FlowStream<string, A>,
    rows: NoInfer<A | ReadonlyArray<A>>,
    options?: SendOptions,
  ): Step<void, E>
  /** Raises the watermark of every input, or of some, to these Unix seconds. */
  advanceEventTime(
    to: number,
    only?: { readonly stream?: FlowStreams.FlowStream; readonly partition?: number },
  ): Step<void, E>
  /** Moves the `TestClock`, stopping at each wall-clock timer and visitor pass on the way. */
  advanceWallTime(by: Duration.Input): Step<void, E>
  /** Ends the input, as the end of a file does, and moves the wall clock until its timers have fired. */
  readonly finish: Step<void, E>
  /** Stops the pipeline and starts it again from its store, with another config if one is given. */
  restart(config?: ConfigInput): Effect.Effect<void, Engine.RunError<E> | LayerE>

  /** All rows that the stream has had. Any output stream can be read, with or without a sink. */
  output<A>(stream: FlowStreams.FlowStream<string, A>): Effect.Effect<Array<A>, IllegalArgument>
  state<D extends StateDescriptors.Any>(
    descriptor: D,
    key: KeyValues,
    options?: StateOptions,
  ): Step<Option.Option<Value<D>>, E>
  /** In the order of the keys, their hash aside. */
  states<D extends StateDescriptors.Any>(
    descriptor: D,
    options?: StateOptions,
  ): Step<Array<{ readonly key: KeyValues; readonly value: Value<D> }>, E>
  /** Writes a row as another program would. A joiner sees it once its cache lets it. */
  seed<D extends StateDescriptors.Any>(
    descriptor: D,
    key: KeyValues,
    value: Value<D>,
    options?: StateOptions,
  ): Step<void, E>
  unseed(descriptor: StateDescriptors.Any, key: KeyValues, options?: StateOptions): Step<void, E>
  /** By trigger. */
  readonly timers: Step<Array<PendingTimer>, E>
  /** The counts since the last restart, late messages among them. */
  readonly progress: Effect.Effect<Engine.Progress>
}

/** No watermark passes the wall clock, so a `TestClock` that is still at 1970 is set to this: the start of 2050. */
export const startTime: UnixTime.UnixTime = UnixTime.make(2_524_608_000)

const MOST_TIMERS = 1_000_000
const MOST_WAKE_UPS = 100_000

interface Input {
  readonly source: ScriptedSource
  readonly computationId: string
  readonly sourceId: string
}

/** By each name that a test may send to: a source's own id, and the output of a computation with one source. */
const inputsOf = ({ value }: Config.Config, options: Options): ReadonlyMap<string, Input> => {
  const inputs = Object.entries(value.spec.computations).flatMap(([computationId, spec]) => {
    const sourceIds = Object.keys(spec.source_streams)
    const outputs = sourceIds.length === 1 ? spec.output_stream_ids : []
    return sourceIds.map((sourceId) => {
      const count = [...outputs, sourceId].map((name) => options.partitions?.[name]).find(Number.isInteger) ?? 1
      return { outputs, input: { source: new ScriptedSource(outputs[0] ?? sourceId, count), computationId, sourceId } }
    })
  })
  const byName = new Map([
    ...inputs.map(({ input }) => [input.sourceId, input] as const),
    ...inputs.map(({ input }) => [`${input.computationId}/${input.sourceId}`, input] as const),
    ...inputs.flatMap(({ outputs, input }) => outputs.map((id) => [id, input] as const)),
  ])
  for (const name of Object.keys(options.partitions ?? {})) named("input", name, byName)
  return byName
}

export const make = Effect.fnUntraced(function* <E, R, LayerE>(
  pipeline: Pipeline.Pipeline<E, R, LayerE>,
  configInput: ConfigInput,
  options: Options = {},
): Effect.fn.Return<TestPipeline<E, LayerE>, Engine.RunError<E> | LayerE | IllegalArgument, R | Scope.Scope> {
  if ((yield* Clock.currentTimeMillis) === 0) yield* TestClock.setTime(startTime * 1000)
  const provided = yield* Effect.serviceOption(Store.Store)
  const store = Option.isSome(provided) ? provided.value : yield* MemoryStore.make
  const context = yield* Effect.context<R>()
  const outerScope = yield* Effect.scope

  let config = yield* loadConfig(configInput)
  const inputs = yield* checked(() => inputsOf(config, options))
  const sources = [...new Set(inputs.values())]
  const outputIds = Object.values(config.value.spec.computations).flatMap((spec) => spec.output_stream_ids)
  const sinks = new Map(outputIds.map((id) => [id, new RecordingSink()]))
  const layers = Layer.mergeAll(
    Layer.succeed(Store.Store, store),
    ...sources.map(({ source, computationId, sourceId }) => Source.layer(`${computationId}/${sourceId}`, source)),
    ...[...sinks].map(([id, sink]) => Sink.layer(id, sink)),
  )

  const start = Effect.gen(function* () {
    const scope = yield* Scope.fork(outerScope)
    const starting = Engine.start(pipeline, config, {
      batchSize: options.batchSize,
      cacheBytes: options.cacheBytes,
      createTables: true,
    })
    const engine = yield* starting.pipe(Effect.provide(layers), Scope.provide(scope), Effect.provideContext(context))
    return { scope, engine, standing: yield* engine.catchUp }
  }) as Effect.Effect<
    { scope: Scope.Closeable; engine: Engine.Running<E>; standing: Engine.Standing },
    Engine.RunError<E> | LayerE
  >

  let run = yield* start
  const catchUp = Effect.suspend(() => Effect.map(run.engine.catchUp, (standing) => void (run.standing = standing)))

  const wakeUntil = Effect.fnUntraced(function* (limit: number) {
    for (let wakeUps = 0; run.standing.wakeAt <= limit && run.standing.wakeAt < Infinity; wakeUps++) {
      if (wakeUps === MOST_WAKE_UPS)
        yield* checked(() => refuse("Wall-clock timers or visitors keep coming, with no end."))
      // A timer that is due and still waits is held by a watermark, which moves a second at a time.
      const now = yield* Clock.currentTimeMillis
      const next = run.standing.wakeAt > now ? run.standing.wakeAt : now + 1000
      if (next > limit) return
      yield* TestClock.setTime(next)
      yield* catchUp
    }
  })

  const sourceSchema = ({ computationId, sourceId }: Input): TableSchema.TableSchema =>
    run.engine.plan.steps.find(({ id }) => id === computationId)!.setup.inputs.get(sourceId)!

  const partitionOf = ({ source, sourceId }: Input, index: number): ScriptedSource["partitions"][number] =>
    source.ended
      ? refuse("The input has been finished.")
      : (source.partitions[index] ??
        refuse(`The source "${sourceId}" has no partition ${index}. Set \`partitions\` in the options.`))

  const accessTo = <D extends StateDescriptors.Any>(descriptor: D, where: StateOptions | undefined) =>
    Effect.flatMap(
      checked(() => tableOf(run.engine.plan.steps, descriptor, where?.computation)),
      (table) => Effect.map(tableAccess(store, table, descriptor), (access) => ({ ...access, table })),
    )

  const write = Effect.fnUntraced(function* <D extends StateDescriptors.Any>(
    descriptor: D,
    key: KeyValues,
    value: Option.Option<Value<D>>,
    where?: StateOptions,
  ) {
    const { put, table } = yield* accessTo(descriptor, where)
    yield* put(key, value)
    const writers = run.engine.plan.steps.flatMap((step) => step.tables).filter(Plan.isWritten)
    if (writers.some(({ path }) => path === table.path)) yield* run.engine.reload
  })

  return {
    send: Effect.fnUntraced(function* <A>(
      stream: FlowStreams.FlowStream<string, A>,
      rows: A | ReadonlyArray<A>,
      how?: SendOptions,
    ) {
      const systemTime = yield* UnixTime.now
      yield* checked(() => {
        const input = named("input", stream.id, inputs)
        const eventTime = UnixTime.make(how?.eventTime ?? systemTime)
        const partition = partitionOf(input, how?.partition ?? 0)
        const encoded = encodeRows(stream, sourceSchema(input), Array.isArray(rows) ? rows : [rows])
        for (const row of encoded) partition.push({ row, eventTime, systemTime })
      })
      yield* catchUp
    }),
    advanceEventTime: Effect.fnUntraced(function* (to, only) {
      const now = yield* UnixTime.now
      yield* checked(() => {
        const watermark = UnixTime.make(to)
        if (watermark > now)
          refuse(`No watermark passes the wall clock, which is at ${now}. Advance the wall time first.`)
        for (const input of only?.stream ? [named("input", only.stream.id, inputs)] : sources) {
          const indexes = only?.partition === undefined ? input.source.partitions.keys() : [only.partition]
          for (const index of indexes) partitionOf(input, index).push({ watermark })
        }
      })
      yield* catchUp
    }),
    advanceWallTime: Effect.fnUntraced(function* (by) {
      const target = (yield* Clock.currentTimeMillis) + Duration.toMillis(Duration.fromInputUnsafe(by))
      yield* wakeUntil(target)
      yield* TestClock.setTime(target)
      yield* catchUp
    }),
    finish: Effect.gen(function* () {
      for (const { source } of sources) source.ended = true
      yield* catchUp
      yield* wakeUntil(Infinity)
    }),
    restart: Effect.fnUntraced(function* (next) {
      if (next !== undefined) config = yield* loadConfig(next)
      yield* Scope.close(run.scope, Exit.void)
      run = yield* start
    }),
    output: (stream) =>
      checked(() => {
        const { rows } = named("output stream", stream.id, sinks)
        return decodeRows(stream, run.engine.plan.streams.get(stream.id)!, rows)
      }),
    state: (descriptor, key, where) => Effect.flatMap(accessTo(descriptor, where), ({ get }) => get(key)),
    states: (descriptor, where) => Effect.flatMap(accessTo(descriptor, where), ({ entries }) => entries),
    seed: (descriptor, key, value, where) => write(descriptor, key, Option.some(value), where),
    unseed: (descriptor, key, where) => write(descriptor, key, Option.none(), where),
    timers: Effect.suspend(() =>
      Effect.map(run.engine.timers(MOST_TIMERS), (timers) =>
        timers.map((timer) => ({ ...timer, key: timer.key.toRecord() })),
      ),
    ),
    progress: Effect.sync(() => run.standing),
  }
})
