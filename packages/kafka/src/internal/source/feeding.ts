// Opens a partition's feed at the right offset, and keeps it filled whichever broker leads it.
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { type Cluster, leaderOf, type Topic } from "../client/Cluster.ts"
import { Fault } from "../client/Fault.ts"
import { boundOf, groupOffsetOf } from "../client/offsets.ts"
import type { Options } from "../sourceOptions.ts"
import { Feed } from "./Feed.ts"
import { Fetcher } from "./Fetcher.ts"
import type { Position } from "./positions.ts"

export interface Place {
  readonly cluster: Cluster
  readonly options: Options
  readonly topic: Topic
  readonly index: number
  readonly name: string
}

const MAX_BUFFER_BYTES = 1024 ** 2

const REPLACED = "The topic is not the one that was read before: it was made anew, or this is another cluster."

const reportLoss = ({ options, name }: Place, loss: string): Effect.Effect<void, Fault> =>
  options.skipLostRecords
    ? Effect.logWarning(`${name}: ${loss} Going on from the first record that is there.`)
    : Effect.fail(
        new Fault({ message: `${loss} To go on from the first record that is there, set skip_lost_records.` }),
      )

const bound = ({ cluster, topic, index }: Place, which: "first" | "end"): Effect.Effect<number, Fault> =>
  cluster.persist(boundOf(cluster, topic.name, index, which))

const startOf = Effect.fnUntraced(function* (
  place: Place,
  stored: Position | undefined,
): Effect.fn.Return<number, Fault> {
  const { cluster, options, topic, index } = place
  if (stored?.topicId === topic.id) return stored.offset
  if (stored !== undefined) yield* reportLoss(place, REPLACED)
  const first = yield* bound(place, "first")
  if (stored !== undefined || options.start !== "group") return first
  const told = yield* cluster.persist(groupOffsetOf(cluster, options.group, topic.name, index))
  return Math.max(first, told?.offset ?? first)
})

const keepFilled = Effect.fnUntraced(function* (place: Place, feed: Feed): Effect.fn.Return<never, Fault> {
  const { cluster, topic, index } = place
  const serve = Effect.gen(function* () {
    const current = yield* cluster.topic(topic.name)
    if (current.id !== topic.id) return yield* new Fault({ message: REPLACED })
    return yield* Fetcher.serve(cluster, yield* leaderOf(current, index), feed)
  })
  while (true) {
    const fault = yield* Effect.flip(cluster.persist(serve)).pipe(Effect.orDie)
    if (fault.code !== "OFFSET_OUT_OF_RANGE") return yield* fault
    const first = yield* bound(place, "first")
    if (feed.offset >= first) {
      const message = `Offset ${feed.offset} is past the end: Kafka has lost records that were read. Start over on a new store.`
      return yield* new Fault({ message })
    }
    yield* reportLoss(place, `Offsets ${feed.offset} to ${first - 1} were deleted before they were read.`)
    feed.offset = first
  }
})

/** `end` is the offset at which a finite source stops. */
export const openFeed = Effect.fnUntraced(function* (
  place: Place,
  stored: Position | undefined,
): Effect.fn.Return<{ readonly feed: Feed; readonly end: number }, Fault, Scope.Scope> {
  const { cluster, options, topic, index } = place
  const start = yield* startOf(place, stored)
  const end = options.finite ? yield* bound(place, "end") : Infinity
  const bufferBytes = Math.max(1, Math.min(options.bufferBytes ?? Infinity, MAX_BUFFER_BYTES))
  const feed = new Feed(cluster.library, topic, index, start, end, bufferBytes)
  const fail = (cause: Cause.Cause<Fault>): void => {
    const error = Cause.squash(cause)
    feed.failure = error instanceof Fault ? error : new Fault({ message: String(error) })
    feed.changed.notify()
  }
  yield* Effect.forkScoped(Effect.catchCause(keepFilled(place, feed), (cause) => Effect.sync(() => fail(cause))))
  return { feed, end }
})
