import { createHash, randomUUID } from "node:crypto"
import { OutputError, type Sink } from "@weir/runtime"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { Cluster } from "../client/Cluster.ts"
import { type Fault, refusing } from "../client/Fault.ts"
import type { Options } from "../sinkOptions.ts"
import { type Encoder, makeEncoder } from "./encoders.ts"
import { type RowRange, rangeOf, pieceOf, pieceOfLines, piecesOf } from "./pieces.ts"
import { loadOf, type Producer, produce } from "./produce.ts"
import { Transactor } from "./Transactor.ts"

type Publish = (range: RowRange) => Effect.Effect<void, Fault>

interface Opened {
  readonly encoder: Encoder
  readonly publish: Publish
  readonly position: string
}

/** Connections to each broker, which the shards share. */
const LANES = 4
const RENEWAL_PERIOD = "1 hour"
const ABANDON_MILLIS = 2000

const publishAtLeastOnce = Effect.fnUntraced(function* (
  producer: Producer,
  range: RowRange,
): Effect.fn.Return<void, Fault> {
  const { cluster, options } = producer
  for (let done = range.first - 1; done < range.last;) {
    const load = Effect.map(cluster.topic(options.topic), (topic) => loadOf(producer, topic, range, done))
    done = (yield* cluster.persist(Effect.tap(load, (each) => produce(producer, each)))).last
  }
})

/** Publishes `pending`. Gives nothing if Kafka has rows beyond those. */
const openTransactor = Effect.fnUntraced(function* (
  producer: Producer,
  isNew: boolean,
  pending: RowRange,
): Effect.fn.Return<Publish | undefined, Fault, Scope.Scope> {
  const transactor = new Transactor(producer, isNew)
  yield* Effect.addFinalizer(() =>
    Effect.ignore(Effect.timeout(Effect.interruptible(transactor.abandon()), ABANDON_MILLIS)),
  )
  yield* transactor.publish(pending)
  if (transactor.published > pending.last) return undefined
  const turn = Semaphore.makeUnsafe(1)
  const renew = turn.withPermit(Effect.suspend(() => transactor.publish(rangeOf(transactor.published + 1, []))))
  yield* Effect.forkScoped(Effect.forever(Effect.delay(Effect.ignore(renew), RENEWAL_PERIOD)))
  return (range) => turn.withPermit(transactor.publish(range))
})

const open = Effect.fnUntraced(function* (
  options: Options,
  { schema, position, pending, shard = 0 }: Sink.OpenOptions,
): Effect.fn.Return<Opened, Fault, Scope.Scope> {
  const encoder = yield* refusing(() => makeEncoder(options, schema))
  const cluster = yield* Cluster.acquire(options.connection)
  const topic = yield* cluster.persist(cluster.topic(options.topic))
  const producerFor = (id: string): Producer => {
    return { cluster, options, shard, id, lane: { name: `write ${shard % LANES}` } }
  }
  const idFrom = (seed: string): string =>
    `${options.transactionalIdPrefix ?? "weir"}-${shard}-${createHash("sha256").update(seed).digest("hex").slice(0, 16)}`

  // A position is the delivery mode, the topic id and the transactional id. The store has it before any row is published.
  // Its random part keeps a new store from taking another's progress for its own.
  const head = `kafka ${options.delivery ?? "exactlyOnce"} ${topic.id} `
  const stored = Option.getOrUndefined(position)
  const known = stored?.startsWith(head) ? stored.slice(head.length) : undefined
  // After a change of sink the id must not be random, as pending rows are published before the store has it.
  const isChanged = stored !== undefined && pending.rows.length > 0
  const id = known ?? idFrom(isChanged ? `${head}${stored} ${pending.first}` : randomUUID())
  const range = rangeOf(pending.first, piecesOf(encoder, pending.rows))
  if (options.delivery === "atLeastOnce") {
    yield* publishAtLeastOnce(producerFor(id), range)
    return { encoder, publish: (next) => publishAtLeastOnce(producerFor(id), next), position: head + id }
  }
  const publish = yield* openTransactor(producerFor(id), known === undefined, range)
  if (publish !== undefined) return { encoder, publish, position: head + id }
  yield* Effect.logWarning(
    `The topic ${topic.name} has rows that this run's store does not know of. Either another run has taken over, ` +
      "or the store was put back from a backup, and then the rows that are computed again are written again.",
  )
  const rest = { first: range.last + 1, rows: [] }
  return yield* open(options, { schema, shard, position: Option.none(), pending: rest })
})

export const makeSink = (options: Options): Sink.Sink => {
  const toError = ({ message }: Fault): OutputError =>
    new OutputError({ message: `Cannot write to the topic ${options.topic}. ${message}` })
  return {
    takesShards: true,
    open: (opening) =>
      Effect.mapBoth(open(options, opening), {
        onFailure: toError,
        onSuccess: ({ encoder, publish, position }) => {
          let next = opening.pending.first + opening.pending.rows.length
          const send = (range: RowRange): Effect.Effect<string, OutputError> =>
            Effect.mapBoth(publish(range), {
              onFailure: toError,
              onSuccess: () => {
                next = range.last + 1
                return position
              },
            })
          const writer: Sink.Writer = {
            publish: ({ first, rows }) => Effect.suspend(() => send(rangeOf(first, piecesOf(encoder, rows)))),
            asBytes: {
              encode: (rows) => pieceOf(encoder, rows),
              fromJsonLines:
                (options.format ?? "json") === "json" ? (lines, rows) => pieceOfLines(encoder, rows, lines) : undefined,
              publish: (pieces) => Effect.suspend(() => send(rangeOf(next, pieces))),
            },
          }
          return { position, writer }
        },
      }),
  }
}
