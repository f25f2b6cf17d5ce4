// Appends to a queue after the store's commit. A row's number in its stream is its sequence number, so the cluster
// drops what is sent twice. The position is the id of the session. Each store gets one of its own, which is committed
// before any row is pushed: under a shared id, a new store's rows would be dropped as repeats of an old store's.
import { randomUUID } from "node:crypto"
import { TableSchema } from "@weir/core"
import type { Sink } from "@weir/runtime"
import type { Queues, YtError } from "@weir/yt-client"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Place } from "../../places.ts"
import { picker } from "../columns.ts"
import { asOutput, type Fault, withRetries } from "../faults.ts"
import { openDynamic, capitalized } from "../nodes.ts"
import { openTarget, type Target } from "./target.ts"

export interface Setup extends Target {
  readonly producer: Place
  /** What the ids of its sessions begin with. */
  readonly owner: string
  readonly rowsPerWrite: number
}

const open = Effect.fnUntraced(function* (
  setup: Setup,
  { position, pending }: Sink.OpenOptions,
): Effect.fn.Return<Sink.Opened, Fault> {
  const { stream, columns, rowsPerWrite, requireSyncReplica } = setup
  const queue = yield* openTarget(setup)
  const producer = yield* openDynamic(setup.producer, "producer")
  const { queues } = queue.cluster
  const schema = TableSchema.make(columns)
  const pick = picker(stream, columns)
  const newId = (): string => `${setup.owner}/${randomUUID()}`
  const begin = (id: string): Effect.Effect<Queues.ProducerSession, YtError> =>
    withRetries(queues.createProducerSession(producer.path, queue.path, id))
  let session = yield* begin(Option.getOrElse(position, newId))

  const push = Effect.fnUntraced(function* ({ first, rows }: Sink.Batch): Effect.fn.Return<string, Fault> {
    for (let start = 0; start < rows.length; start += rowsPerWrite) {
      const part = rows.slice(start, start + rowsPerWrite).map(pick)
      yield* withRetries(
        queues.pushProducerCells(session, schema, part, { sequenceNumber: first + start, requireSyncReplica }),
      )
    }
    return session.sessionId
  })

  const pushed = Math.max(0, Number(session.sequenceNumber))
  const committed = pending.first - 1 + pending.rows.length
  if (pushed > committed) {
    yield* Effect.logWarning(
      `${capitalized(queue.label)} has had ${pushed} rows from this store, which has committed only ${committed}: ` +
        "the store seems to be an older copy. Going on in a new session, so the queue may get rows twice.",
    )
    session = yield* begin(newId())
  } else {
    if (pushed < pending.first - 1 && pending.rows.length > 0) {
      yield* Effect.logWarning(
        `${capitalized(producer.label)} has lost this store's session, so the queue may get ${pending.rows.length} rows twice.`,
      )
    }
    yield* push(pending)
  }
  return { position: session.sessionId, writer: { publish: (batch) => asOutput(push(batch)) } }
})

export const appendByProducer = (setup: Setup): Sink.Sink => ({ open: (options) => asOutput(open(setup, options)) })
