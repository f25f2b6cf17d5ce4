import { describe, expect, it } from "@effect/vitest"
import { Pipeline } from "@weir/core"
import { TestPipeline } from "@weir/testing"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { Event, Request, Response, Totals } from "../async-request/pipeline.ts"
import { events, expectedTotals } from "../test/requests.ts"
import { example, lines, noSharedData, sharedData, stores, workspace } from "../test/support.ts"
import pipeline, { processor, RequestState } from "./pipeline.ts"

const config = new URL("pipeline.yson", import.meta.url)

/** The processor by itself, so that a test chooses the request ids. */
const startProcessor = (parameters = "") =>
  TestPipeline.make(
    Pipeline.make("processor", { computations: [processor] }),
    `{spec = {computations = {
      reader = {
        computation_class_name = "NYT::NFlow::TSwiftPassthroughOrderedSourceComputation";
        source_streams = {queue = {source_class_name = "NYT::NFlow::TQueueSource"}};
        output_stream_ids = [request];
      };
      processor = {
        computation_class_name = "NYT::NFlow::NCompanion::TTransformCompanionComputation";
        input_stream_ids = [request];
        output_stream_ids = [response];
        group_by_schema = [
          {name = hash; type = uint64; required = %true; expression = "farm_hash(request_id)"};
          {name = request_id; type = uint64};
        ];
        timer_streams = {delay = {time_type = current_time}};
        streams_dependency = {delay = [delay; request]};
        allow_timer_self_dependency = %true;
        parameters = {internal_states = ["request-state"]; ${parameters}};
        sinks = {queue = {sink_class_name = "NYT::NFlow::TAsyncQueueSink"; input_stream_ids = [response]}};
      };
    }}}`,
  )

const request = (request_id: bigint) => ({ request_id, key: 777n, request: "hello" })
const response = (request_id: bigint) => ({ request_id, key: 777n, length: 5 })
const failed = (request_id: bigint, failed_attempts: number) => Option.some({ ...request(request_id), failed_attempts })

describe.each(stores)("retryable-async-request on $name", ({ store }) => {
  it.effect("answers at once when the first attempt succeeds", () =>
    Effect.gen(function* () {
      const test = yield* startProcessor()
      yield* test.send(Request, request(9n))
      expect(yield* test.output(Response)).toEqual([response(9n)])
      expect(yield* test.timers).toEqual([])
      expect(yield* test.states(RequestState)).toEqual([])
    }).pipe(Effect.provide(store)),
  )

  it.effect("tries again every five seconds, and then answers and forgets the request", () =>
    Effect.gen(function* () {
      const test = yield* startProcessor()
      const state = test.state(RequestState, { request_id: 10n })
      yield* test.send(Request, request(10n))
      yield* test.advanceWallTime("4 seconds")
      expect(yield* state).toEqual(failed(10n, 1))
      yield* test.advanceWallTime("1 second")
      expect(yield* state).toEqual(failed(10n, 2))
      expect(yield* test.output(Response)).toEqual([])
      yield* test.advanceWallTime("5 seconds")
      expect(yield* test.output(Response)).toEqual([response(10n)])
      expect(yield* state).toEqual(Option.none())
    }).pipe(Effect.provide(store)),
  )

  it.effect("keeps the requests of one batch apart, and waits for retry_delay", () =>
    Effect.gen(function* () {
      const test = yield* startProcessor('retry_delay = "1m"')
      yield* test.send(Request, [request(9n), request(11n)])
      expect(yield* test.output(Response)).toEqual([response(9n)])
      expect(yield* test.timers).toMatchObject([{ key: { request_id: 11n }, trigger: TestPipeline.startTime + 60 }])
      expect(yield* test.state(RequestState, { request_id: 11n })).toEqual(failed(11n, 1))
    }).pipe(Effect.provide(store)),
  )

  it.effect("does nothing on a timer that finds no state", () =>
    Effect.gen(function* () {
      const test = yield* startProcessor()
      yield* test.send(Request, request(11n))
      yield* test.unseed(RequestState, { request_id: 11n })
      yield* test.advanceWallTime("5 seconds")
      expect(yield* test.output(Response)).toEqual([])
      expect(yield* test.timers).toEqual([])
    }).pipe(Effect.provide(store)),
  )

  it.effect("reaches the totals after two retries, across a restart", () =>
    Effect.gen(function* () {
      const test = yield* TestPipeline.make(pipeline, config, { batchSize: 50 })
      yield* test.send(Event, events)
      expect(yield* test.timers).not.toEqual([])
      yield* test.restart()
      yield* test.advanceWallTime("10 seconds")
      expect(yield* test.states(Totals)).toEqual(expectedTotals)
      expect(yield* test.states(RequestState)).toEqual([])
    }).pipe(Effect.provide(store)),
  )
})

describe.skipIf(noSharedData)("retryable-async-request under upstream's config", () => {
  it("waits for its retries at the end of a file", async () => {
    const { ok } = workspace({
      "events.jsonl": events.map(({ key, data }) => `{"key":${key},"data":"${data}"}\n`).join(""),
    })
    const spec = sharedData("specs", "go-retryable_async_request.yson")
    const job = [example("retryable-async-request"), "--spec", spec, "--store", "s.db", "--create-tables"]
    await ok("run", ...job, "--input", "event=events.jsonl")
    const rows = lines(await ok("table", "scan", "//placeholder", "--store", "s.db"))
    expect(rows.map((row) => row.replace(/"hash":\d+,/, "")).sort()).toEqual(
      expectedTotals.map(({ key, value }) => `{"key":${key.key},"total_length":${value.total_length}}`).sort(),
    )
  })
})
