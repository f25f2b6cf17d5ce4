import { expect, it } from "@effect/vitest"
import { Column } from "@weir/core"
import { Effect } from "effect"
import { cluster, messageOf, reasonOf } from "./cluster.ts"
import { EVENTS } from "./support.ts"

const QUEUE = "//tmp/events"

it.live("pulls rows with their indexes and timestamps, and tells each partition's range", () =>
  Effect.gen(function* () {
    const { cypress, tables, queues, standIn } = yield* cluster()
    yield* cypress.createTable("//tmp/q", Column.toSchema({ text: Column.String, $timestamp: Column.Uint64 }), {
      partitions: 2,
    })
    yield* tables.insert(
      "//tmp/q",
      ["a", "b", "c"].map((text) => ({ text, $tablet_index: 1n })),
    )
    yield* standIn.trim("//tmp/q", 1, 1)
    expect(yield* queues.partitions("//tmp/q")).toEqual([
      { index: 0, start: 0, end: 0 },
      { index: 1, start: 1, end: 3 },
    ])
    const [first] = yield* queues.pull("//tmp/q", { partition: 1, offset: 0 })
    expect([first.row.get("text"), first.rowIndex]).toEqual(["b", 1])
    expect(first.timestamp).toBe(first.row.get("$timestamp").value)
    expect(yield* queues.pullCells("//tmp/q", EVENTS, { partition: 1, offset: 1, maxRows: 1 })).toEqual([
      { row: ["b"], rowIndex: 1, timestamp: first.timestamp },
    ])
    expect(yield* messageOf(queues.pull("//tmp/q", { partition: 0, offset: -1 }))).toContain('"offset" must be')
  }),
)

it.live("advances a consumer with the transaction, and only from the offset that is expected", () =>
  Effect.gen(function* () {
    const { queues, transactions, standIn } = yield* cluster({ proxies: 2 })
    yield* standIn.insert(QUEUE, [{ text: "a" }, { text: "b" }])
    yield* queues.createConsumer("//tmp/consumer")
    yield* queues.register("//tmp/consumer", QUEUE, { vital: true })
    const unread = Effect.map(queues.pullConsumerCells("//tmp/consumer", QUEUE, EVENTS, { partition: 0 }), (rows) =>
      rows.flatMap(({ row }) => row),
    )
    const advance = queues.advance("//tmp/consumer", QUEUE, { partition: 0, oldOffset: 0, newOffset: 1 })
    yield* Effect.flip(transactions.run(Effect.andThen(advance, Effect.fail("stop"))))
    expect(yield* unread).toEqual(["a", "b"])
    yield* transactions.run(advance)
    expect(yield* unread).toEqual(["b"])
    expect(yield* queues.pullConsumer("//tmp/consumer", QUEUE, { partition: 0, offset: 0 })).toHaveLength(2)
    expect(yield* reasonOf(advance)).toBe("OffsetConflict")
  }),
)

it.live("pushes each sequence number once, through splits and lost replies, until a newer session begins", () =>
  Effect.gen(function* () {
    const { queues, transactions, standIn, texts } = yield* cluster({}, { split: { rows: 2 } })
    yield* queues.createProducer("//tmp/producer")
    const begin = queues.createProducerSession("//tmp/producer", QUEUE, "writer")
    const session = yield* begin
    expect(session.sequenceNumber).toBe(-1n)
    yield* standIn.inject({ command: "push_queue_producer", fault: { kind: "replyLost" } })
    yield* queues.pushProducerCells(session, EVENTS, [["a"], ["b"], ["c"]], { sequenceNumber: 0 })
    const again = queues.pushProducer(
      session,
      ["c", "d", "e"].map((text) => ({ text })),
      { sequenceNumber: 2n },
    )
    expect(yield* transactions.run(again)).toEqual({ lastSequenceNumber: 4n, skippedRows: 1 })
    expect(yield* queues.pushProducer(session, [], { sequenceNumber: 5 })).toEqual({
      lastSequenceNumber: 4n,
      skippedRows: 0,
    })
    expect(yield* texts).toEqual(["a", "b", "c", "d", "e"])
    expect(yield* begin).toMatchObject({ epoch: session.epoch + 1n, sequenceNumber: 4n })
    expect(yield* reasonOf(again)).toBe("StaleProducer")
  }),
)
