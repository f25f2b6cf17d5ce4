import { describe, expect, it } from "@effect/vitest"
import * as grpc from "@grpc/grpc-js"
import { Column, Computation, FlowStreams, OutputCollector, Pipeline, Resource } from "@weir/core"
import { Config } from "@weir/spec"
import { Planner } from "@weir/spec/unstable"
import { TestPipeline } from "@weir/testing"
import { Context, Deferred, Effect, Exit, Fiber, Layer, Schema, Scope } from "effect"
import { Companion } from "../src/index.ts"
import { Resources } from "../src/internal/Resources.ts"
import { SERVICE, ResourceStatus as Status, typeOf } from "../src/internal/wire/schema.ts"

class Pool extends Context.Service<Pool, string>()("Pool") {}
class Greeting extends Context.Service<Greeting, string>()("Greeting") {}

const Name = FlowStreams.typed("name", { name: Column.String })
const Greeted = FlowStreams.typed("greeted", { text: Column.String })

const greet = Computation.make("greet", {
  inputs: [Name],
  outputs: [Greeted],
  onMessage: (message) =>
    Greeting.use((text) => OutputCollector.addMessage(Greeted, { text: `${text} ${message.payload.name}` })),
})

const world = (beforeOpen: Effect.Effect<void, unknown> = Effect.void) => {
  const events: Array<string> = []
  const tracked = (name) =>
    Effect.acquireRelease(
      Effect.as(
        Effect.sync(() => events.push(`open ${name}`)),
        name,
      ),
      () => Effect.sync(() => events.push(`close ${name}`)),
    )
  const pool = Resource.make("Pool", { layer: () => Layer.effect(Pool, Effect.andThen(beforeOpen, tracked("pool"))) })
  const greeting = Resource.make("Greeting", {
    parameters: Schema.Struct({ word: Schema.String }),
    dynamicParameters: Schema.Struct({ mark: Schema.String }),
    layer: ({ parameters, dynamicParameters }) =>
      Layer.effect(
        Greeting,
        Pool.use(() => tracked(parameters.word + dynamicParameters.mark)),
      ),
  })
  const pipeline = Pipeline.make("p", { computations: [greet] }).pipe(
    Pipeline.provideResource(greeting),
    Pipeline.provideResource(pool),
  )
  return { events, pipeline }
}

const guid = (n) => ({ low: { low: n, high: 0 }, high: { low: 0, high: 0 } })
const reference = (resourceId, incarnation = 1, configuration = 0) => ({
  resourceId,
  incarnationId: guid(incarnation),
  configurationGeneration: { low: configuration, high: 0 },
  alias: resourceId,
})

const initOf = (
  className,
  { incarnation = 1, generation = incarnation, configuration = 0, word = "hi", mark = "!", pool = 1 } = {},
) =>
  `{spec = {parameters = {companion_resource_class = ${className}; word = ${word}}};
    dynamic_spec = {parameters = {mark = "${mark}"}}; incarnation_id = "0-0-0-${incarnation}";
    incarnation_generation = ${generation}u; configuration_generation = ${configuration}u;
    dependencies = [${className === "Greeting" ? `{resource_id = Pool; incarnation_id = "0-0-0-${pool}"}` : ""}]}`

const open = Effect.fnUntraced(function* (beforeOpen?) {
  const { events, pipeline } = world(beforeOpen)
  const resources = yield* Resources.make(pipeline)
  const execute = (resourceId, command, text) =>
    resources.execute({ requestId: guid(1), resourceId, command, argument: Buffer.from(text) })
  const status = Effect.map((outcome: { status }) => outcome.status)
  return {
    events,
    resources,
    execute,
    init: (className, options?) => status(execute(className, 0, initOf(className, options))),
    unload: (id, incarnation = 1) => status(execute(id, 1, `{incarnation_id = "0-0-0-${incarnation}"}`)),
    greeting: (...at) =>
      Effect.scoped(
        Effect.map(
          resources.lease([reference("Greeting", ...at)]),
          (services) => services && Context.getUnsafe(services, Greeting),
        ),
      ),
  }
})

describe("a companion resource", () => {
  it.effect("opens after its dependency, once however often it is asked for", () =>
    Effect.gen(function* () {
      const { events, init, greeting } = yield* open()
      expect(yield* init("Greeting")).toBe(Status.notInitialized)
      expect(yield* greeting()).toBeUndefined()
      for (const className of ["Pool", "Greeting", "Greeting", "Pool"]) expect(yield* init(className)).toBe(Status.ok)
      expect(yield* greeting()).toBe("hi!")
      expect(events).toEqual(["open pool", "open hi!"])
    }),
  )

  it.effect("is opened anew for a higher configuration, and the old one outlives the batch that uses it", () =>
    Effect.gen(function* () {
      const { events, init, greeting, resources } = yield* open()
      yield* Effect.all([init("Pool"), init("Greeting")])
      const batch = yield* Scope.make()
      yield* Scope.provide(resources.lease([reference("Greeting")]), batch)
      expect(yield* init("Greeting", { configuration: 1, mark: "?" })).toBe(Status.ok)
      expect([yield* greeting(1, 0), yield* greeting(1, 1)]).toEqual([undefined, "hi?"])
      expect(yield* init("Greeting")).toBe(Status.ok)
      expect(events).not.toContain("close hi!")
      yield* Scope.close(batch, Exit.void)
      expect(events).toEqual(["open pool", "open hi!", "open hi?", "close hi!"])
    }),
  )

  it.effect("is rebuilt on a new incarnation of its dependency, which stays open until then", () =>
    Effect.gen(function* () {
      const { events, init } = yield* open()
      yield* Effect.all([
        init("Pool"),
        init("Greeting"),
        init("Pool", { incarnation: 2 }),
        init("Greeting", { pool: 2 }),
      ])
      expect(events).toEqual(["open pool", "open hi!", "open pool", "close hi!", "close pool", "open hi!"])
    }),
  )

  it.effect("refuses older, rival and unloaded incarnations, and two specs in one generation", () =>
    Effect.gen(function* () {
      const { events, init, unload } = yield* open()
      yield* init("Pool", { incarnation: 2 })
      expect(yield* init("Pool", { incarnation: 1 })).toBe(Status.stale)
      expect(yield* init("Pool", { incarnation: 3, generation: 2 })).toBe(Status.stale)
      expect(yield* init("Pool", { incarnation: 2, mark: "?" })).toBe(Status.error)
      expect(yield* init("Pool", { incarnation: 2, configuration: 1, word: "other" })).toBe(Status.error)
      expect(yield* unload("Pool", 1)).toBe(Status.ok)
      expect(events).toEqual(["open pool"])
      expect([yield* unload("Pool", 2), yield* unload("Pool", 2)]).toEqual([Status.ok, Status.ok])
      expect(yield* init("Pool", { incarnation: 2 })).toBe(Status.stale)
      expect(events).toEqual(["open pool", "close pool"])
      yield* unload("Greeting")
      expect(yield* init("Greeting")).toBe(Status.stale)
    }),
  )

  it.effect("goes on opening when the worker stops waiting", () =>
    Effect.gen(function* () {
      const gate = yield* Deferred.make<void>()
      const { events, init } = yield* open(Deferred.await(gate))
      yield* Fiber.interrupt(yield* Effect.forkChild(init("Pool"), { startImmediately: true }))
      yield* Deferred.succeed(gate, undefined)
      yield* Effect.yieldNow
      expect(events).toEqual(["open pool"])
      expect(yield* init("Pool")).toBe(Status.ok)
      expect(events).toEqual(["open pool"])
    }),
  )

  it.effect("opens once for jobs that ask at the same time, and fails none of them", () =>
    Effect.gen(function* () {
      const gate = yield* Deferred.make<void>()
      const { events, init } = yield* open(Deferred.await(gate))
      const jobs = yield* Effect.forEach([1, 2, 3], () => Effect.forkChild(init("Pool"), { startImmediately: true }))
      yield* Deferred.succeed(gate, undefined)
      expect(yield* Effect.forEach(jobs, Fiber.join)).toEqual([Status.ok, Status.ok, Status.ok])
      expect(events).toEqual(["open pool"])
    }),
  )

  it.effect("opens a new incarnation while the old one hangs, and closes that if it ever opens", () =>
    Effect.gen(function* () {
      const gate = yield* Deferred.make<void>()
      let attempts = 0
      const { events, init } = yield* open(
        Effect.suspend(() => (attempts++ === 0 ? Deferred.await(gate) : Effect.void)),
      )
      const old = yield* Effect.forkChild(init("Pool"), { startImmediately: true })
      expect(yield* init("Pool", { incarnation: 2 })).toBe(Status.ok)
      yield* Deferred.succeed(gate, undefined)
      expect(yield* Fiber.join(old)).toBe(Status.stale)
      expect(events).toEqual(["open pool", "open pool", "close pool"])
    }),
  )

  it.effect("says why it cannot open, and can be tried again", () =>
    Effect.gen(function* () {
      let attempts = 0
      const { execute, init } = yield* open(
        Effect.suspend(() => (attempts++ === 0 ? Effect.fail(new Error("no route")) : Effect.void)),
      )
      expect(yield* execute("db", 0, initOf("Pool"))).toEqual({
        status: Status.error,
        error: 'Resource "db": Error: no route',
      })
      expect(yield* init("Pool")).toBe(Status.ok)
      const outcomes = [
        [initOf("Pol"), 0, Status.notFound, 'Did you mean "Pool"'],
        [initOf("Greeting", { word: 5 }), 0, Status.error, "word"],
        ["{spec=", 0, Status.error, "the argument"],
        ["{}", 1, Status.error, "incarnation_id"],
        ["{}", 7, Status.unsupported, "7"],
      ]
      for (const [text, command, status, words] of outcomes) {
        expect(yield* execute("other", command, text)).toEqual({ status, error: expect.stringContaining(words) })
      }
    }),
  )

  it.live("heals a batch over gRPC, and closes with the server", () =>
    Effect.gen(function* () {
      const { events, pipeline } = world()
      yield* Effect.scoped(
        Effect.gen(function* () {
          const { port } = yield* Companion.start(pipeline, { port: 0 })
          const client = new grpc.Client(`127.0.0.1:${port}`, grpc.credentials.createInsecure())
          const call = (method, request) =>
            Effect.callback((resume) => {
              client.makeUnaryRequest(
                `/${SERVICE}/${method}`,
                (value) => Buffer.from(typeOf(`${method}Request`).encode(value).finish()),
                (bytes) => typeOf(`${method}Reply`).decode(bytes),
                { requestId: guid(1), ...request },
                (error, reply) => resume(error ? Effect.die(error) : Effect.succeed(reply)),
              )
            })
          const stream = (id, number, column) => ({
            id,
            number,
            schema: Buffer.from(`[{name=${column}; type=string}]`),
          })
          const message = {
            id: Buffer.from("m"),
            systemTime: 1,
            streamNumber: 0,
            payload: Buffer.of(0, 1, 0, 16, 1, 120),
          }
          const batch = call("ProcessBatch", {
            jobId: guid(2),
            computationId: "greet",
            jobInfo: {
              spec: Buffer.from("{}"),
              dynamicSpec: Buffer.from("{}"),
              streams: [stream("name", 0, "name"), stream("greeted", 1, "text")],
              resources: [reference("Greeting")],
            },
            messages: [{ key: Buffer.of(0, 0), message }],
          })
          expect((yield* batch).status).toBe(4)
          for (const resourceId of ["Pool", "Greeting"]) {
            yield* call("ResourceExecute", { resourceId, command: 0, argument: Buffer.from(initOf(resourceId)) })
          }
          expect((yield* batch).results.groups[0].messages[0].payload.toString()).toContain("hi! x")
          client.close()
        }),
      )
      expect(events).toEqual(["open pool", "open hi!", "close hi!", "close pool"])
    }),
  )
})

describe("the same resource under Weir's engine", () => {
  const config = (className = "Greeting", required = "words = {}") => `
    spec = {
      resources = {
        words = {
          resource_class_name = "NYT::NFlow::NCompanion::TCompanionResource";
          parameters = {companion_resource_class = ${className}; word = hello};
          dependencies = {pool = {}};
        };
        pool = {
          resource_class_name = "NYT::NFlow::NCompanion::TCompanionResource";
          parameters = {companion_resource_class = Pool};
        };
      };
      computations = {
        reader = {
          computation_class_name = "NYT::NFlow::TSwiftPassthroughOrderedSourceComputation";
          source_streams = {queue = {source_class_name = "NYT::NFlow::TQueueSource"}};
          output_stream_ids = [name];
        };
        greet = {
          computation_class_name = "NYT::NFlow::NCompanion::TTransformCompanionComputation";
          input_stream_ids = [name];
          output_stream_ids = [greeted];
          group_by_schema = [{name = hash; type = uint64; required = %true; expression = "farm_hash(name)"}; {name = name; type = string}];
          required_resource_ids = {${required}};
        };
      };
    };
    dynamic_spec = {resources = {words = {parameters = {mark = ","}}}}`

  it.effect("opens from the spec, and closes with the run", () =>
    Effect.gen(function* () {
      const { events, pipeline } = world()
      expect(Planner.check(pipeline, yield* Config.parse(config()))).toEqual([])
      yield* Effect.scoped(
        Effect.gen(function* () {
          const test = yield* TestPipeline.make(pipeline, config())
          yield* test.send(Name, { name: "x" })
          expect(yield* test.output(Greeted)).toEqual([{ text: "hello, x" }])
        }),
      )
      expect(events).toEqual(["open pool", "open hello,", "close hello,", "close pool"])
    }),
  )

  it.effect("is checked against the spec before the first message", () =>
    Effect.gen(function* () {
      const errors = (text) =>
        Effect.map(Config.parse(text), (loaded) =>
          Planner.check(world().pipeline, loaded).flatMap(({ severity, message }) =>
            severity === "error" ? [message] : [],
          ),
        )
      expect(yield* errors(config("Greting"))).toEqual([expect.stringContaining('Did you mean "Greeting"')])
      expect(yield* errors(config("Greeting", "pool = {}"))).toEqual([
        expect.stringContaining("no computation requires"),
      ])
      expect(yield* errors(config().replace("word = hello", "word = 5"))).toEqual([expect.stringContaining('"word"')])
    }),
  )
})
