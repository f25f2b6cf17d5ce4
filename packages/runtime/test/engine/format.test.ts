// Stores in the field hold records like these. They must resume in every later release, so never edit the literals.
import { expect } from "@effect/vitest"
import { Column, Computation, FlowStreams, OutputCollector, RuntimeContext, UnixTime } from "@weir/core"
import { Effect } from "effect"
import { COLUMNS, job, QUEUE, SHARD, sorted } from "./jobs.ts"
import { scenario } from "./time.ts"
import { World } from "./world.ts"

const In = FlowStreams.typed("in", { key: Column.String, id: Column.Uint64, time: COLUMNS.time, ratio: Column.Double })
const Out = FlowStreams.typed("out", {
  what: Column.String,
  id: Column.Uint64,
  time: COLUMNS.time,
  ratio: Column.Double,
})

/** Emits each message with the watermark of its epoch, and each of two timers with its event time. */
const code = Computation.make("note", {
  inputs: [In],
  outputs: [Out],
  key: { key: Column.String, id: Column.Uint64 },
  onMessage: Effect.fnUntraced(function* ({ payload: { key, id, ratio }, eventTime }) {
    const time = yield* RuntimeContext.getEpochInputEventWatermark
    yield* OutputCollector.addMessage(Out, { what: `message ${key} at ${eventTime}`, id, time, ratio })
    for (const streamId of ["once", "each"]) yield* OutputCollector.addTimer({ streamId, trigger: UnixTime.make(500) })
  }),
  onTimer: ({ streamId, key: { key, id }, eventTime }) =>
    OutputCollector.addMessage(Out, { what: `${streamId} ${key}`, id, time: eventTime, ratio: null }),
})

const PARTS = [
  {
    id: "reader",
    spec: `
      computation_class_name = "NYT::NFlow::TSwiftPassthroughOrderedSourceComputation";
      source_streams = {queue = ${QUEUE}};
      output_stream_ids = [in];
      watermark_strategy = {event_timestamp_assigner = {column = time}}`,
  },
  {
    id: "note",
    code,
    spec: `
      computation_class_name = "NYT::NFlow::NCompanion::TTransformCompanionComputation";
      input_stream_ids = [in];
      output_stream_ids = [out];
      group_by_schema = [
        {name = hash; type = uint64; required = %true; expression = "farm_hash(key)"};
        {name = key; type = string};
        {name = id; type = uint64};
      ];
      timer_streams = {once = {}; each = {deduplicate_equal_timestamps = %false}}`,
  },
]

// A run was stopped with a message waiting, and then crashed after it had published the first row of its last page.
const MARKS = {
  format: "1",
  "last-message": "9",
  "source/reader/queue":
    '[["q",{"position":"1","latest":15,"closed":true}],["p",{"position":"4","latest":40,"closed":false}]]',
  "inbox/note/in": '{"watermark":20,"handled":6}',
  "timers/note/once": '{"key":"(key string, id uint64)","spans":[[500,10,490],[500,30,470]],"serial":0}',
  "timers/note/once/watermark": "10",
  "timers/note/each": '{"key":"(key string, id uint64)","spans":[[500,10,490],[500,20,480]],"serial":4}',
  "timers/note/each/watermark": "10",
  "sink/out": '{"published":2,"position":"2"}',
}

const TIMERS = {
  "timers/note/once": [
    { trigger: 500, key: '["a",["int","18446744073709551615"]]', eventTime: 10 },
    { trigger: 500, key: '["b",7]', eventTime: 30 },
    { trigger: 500, key: '["é\\n",["int","9007199254740993"]]', eventTime: 15 },
  ],
  "timers/note/each": [
    { trigger: 500, key: '["a",["int","18446744073709551615"]]\n0000000000000002', eventTime: 10 },
    { trigger: 500, key: '["a",["int","18446744073709551615"]]\n0000000000000003', eventTime: 20 },
    { trigger: 500, key: '["b",7]\n0000000000000004', eventTime: 30 },
    { trigger: 500, key: '["é\\n",["int","9007199254740993"]]\n0000000000000001', eventTime: 15 },
  ],
}

const PAGES = {
  "sink/out": {
    last: 4,
    messages:
      '{"columns":["what","id","time","ratio"],"rows":[["message a at 20",["int","18446744073709551615"],0,["double","-0"]],["message b at 30",7,0,["double","NaN"]]]}',
  },
  "inbox/note/in": {
    last: 7,
    messages:
      '{"columns":["key","id","time","ratio"],"rows":[["a",["int","18446744073709551615"],40,1]],"meta":[[7,40,1000000]]}',
  },
}

const [ODD, TOP] = [2n ** 53n + 1n, 2n ** 64n - 1n]

const FEEDS = {
  q: { rows: [["é\n", ODD, 15, -Infinity]] },
  p: {
    rows: [
      ["a", TOP, 10, 0.5],
      ["a", TOP, 20, -0],
      ["b", 7, 30, NaN],
      ["a", TOP, 40, 1],
      ["c", 8, 50, null],
    ],
  },
}

const MESSAGES = [
  ["message é\n at 15", ODD, 0, -Infinity],
  ["message a at 10", TOP, 0, 0.5],
  ["message a at 20", TOP, 0, -0],
  ["message b at 30", 7, 0, NaN],
  ["message a at 40", TOP, 10, 1],
  ["message c at 50", 8, 10, null],
]

const FIRED = [
  ["once a", TOP, 10, null],
  ["once b", 7, 30, null],
  ["once c", 8, 50, null],
  ["once é\n", ODD, 15, null],
  ["each a", TOP, 10, null],
  ["each a", TOP, 20, null],
  ["each a", TOP, 40, null],
  ["each b", 7, 30, null],
  ["each c", 8, 50, null],
  ["each é\n", ODD, 15, null],
]

for (const timerLimit of [2, 1000]) {
  scenario(`F9: records in format 1 resume to the exact result (timer limit ${timerLimit})`, function* (logs) {
    const world = new World({ in: FEEDS })
    world.out.push(...MESSAGES.slice(0, 3))
    yield* world.store.commit(yield* world.store.acquire(SHARD), {
      id: "format 1",
      tables: new Map(),
      marks: new Map(Object.entries(MARKS)),
      timers: new Map(Object.entries(TIMERS).map(([name, set]) => [name, { fired: [], set }])),
      logs: new Map(Object.entries(PAGES).map(([name, page]) => [name, { trimThrough: 0, append: [page] }])),
    })
    const report = yield* world.run(job(PARTS, { batch: 2, timerLimit }))
    expect(report).toMatchObject({ status: "complete", rowsRead: 1, lateMessages: 0, waitingTimers: [] })
    expect(world.out.slice(0, MESSAGES.length)).toEqual(MESSAGES)
    expect(sorted(world.out.slice(MESSAGES.length))).toEqual(sorted(FIRED))
    expect(logs.join()).not.toContain("records of parts")
  })
}
