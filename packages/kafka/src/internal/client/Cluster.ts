import type { Connection } from "@platformatic/kafka"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Connection as ConnectionSettings } from "./connection.ts"
import { faultOfCode } from "./clientErrors.ts"
import { Fault, refuse, refusing } from "./Fault.ts"
import { type Library, loadLibrary } from "./library.ts"
import { type Broker, connectionOptions, type Lane, Links, parseBroker } from "./Links.ts"

export interface Topic {
  readonly name: string
  /** A topic that is deleted and made again has another. */
  readonly id: string
  readonly clusterId: string
  /** One for each partition. */
  readonly leaders: ReadonlyArray<Broker | undefined>
}

export const GENERAL: Lane = { name: "general" }

const KEY_TYPES = { group: 0, transaction: 1 }
const METADATA_MILLIS = 60_000
const LONGEST_PAUSE_MILLIS = 1000
const QUIET_MILLIS = 30_000
/** A new topic takes a moment to be known to every broker. */
const MISSING_TOPIC_TRIES = 8

export const millisOf = (duration: Duration.Input): number =>
  Math.ceil(Duration.toMillis(Duration.fromInputUnsafe(duration)))

export const leaderOf = (topic: Topic, partition: number): Effect.Effect<Broker, Fault> => {
  const leader = topic.leaders[partition]
  const message = `Partition ${partition} of ${topic.name} has no leader.`
  return leader ? Effect.succeed(leader) : Effect.fail(new Fault({ message, isTransient: true }))
}

const inUse = new Map<string, { readonly cluster: Cluster; users: number }>()

/** Knows which broker does what. Its methods try once; `persist` repeats them. */
export class Cluster {
  readonly library: Library
  readonly links: Links
  readonly #seeds: ReadonlyArray<Broker>
  readonly #giveUpAt: number
  readonly #topics = new Map<string, { readonly topic: Topic; readonly at: number }>()
  readonly #coordinators = new Map<string, Broker>()
  #brokers: ReadonlyArray<Broker> = []
  /** Moves on to another broker after one has failed. */
  #turn = 0
  #warnedAt = -Infinity

  private constructor(library: Library, settings: ConnectionSettings) {
    this.library = library
    this.links = new Links(library, settings)
    this.#seeds = settings.brokers.length > 0 ? settings.brokers.map(parseBroker) : refuse("No Kafka broker is given.")
    this.#giveUpAt = performance.now() + millisOf(settings.startTimeout ?? "30 seconds")
  }

  static readonly acquire: (settings: ConnectionSettings) => Effect.Effect<Cluster, Fault, Scope.Scope> =
    Effect.fnUntraced(function* (settings) {
      const library = yield* loadLibrary
      const key = JSON.stringify([settings.brokers, settings.clientId, connectionOptions(settings)])
      const { cluster } = yield* Effect.acquireRelease(
        refusing(() => {
          const entry = inUse.get(key) ?? { cluster: new Cluster(library, settings), users: 0 }
          inUse.set(key, entry)
          entry.users++
          return entry
        }),
        (entry) =>
          Effect.sync(() => {
            if (--entry.users > 0) return
            inUse.delete(key)
            entry.cluster.links.close()
          }),
      )
      return cluster
    })

  send<A>(broker: Broker, lane: Lane, request: (connection: Connection) => Promise<A>): Effect.Effect<A, Fault> {
    return Effect.tryPromise({ try: () => this.links.request(broker, lane, request), catch: (fault) => fault as Fault })
  }

  sendToCoordinator<A>(
    kind: keyof typeof KEY_TYPES,
    id: string,
    lane: Lane,
    request: (connection: Connection) => Promise<A>,
  ): Effect.Effect<A, Fault> {
    return Effect.gen({ self: this }, function* () {
      const key = `${kind} ${id}`
      let broker = this.#coordinators.get(key)
      if (broker === undefined) {
        const { api } = this.library.findCoordinatorV4
        broker = (yield* this.#sendToAny((connection) => api.async(connection, KEY_TYPES[kind], [id]))).coordinators[0]
        this.#coordinators.set(key, broker)
      }
      return yield* Effect.tapError(this.send(broker, lane, request), ({ code = "COORDINATOR" }) =>
        Effect.sync(() => code.includes("COORDINATOR") && this.#coordinators.delete(key)),
      )
    })
  }

  /** What was learnt of the topic at most `ageMillis` ago, and since the last fault. */
  topic(name: string, ageMillis = METADATA_MILLIS): Effect.Effect<Topic, Fault> {
    return Effect.gen({ self: this }, function* () {
      const known = this.#topics.get(name)
      if (known !== undefined && performance.now() - known.at < ageMillis) return known.topic
      if (!/^[\w.-]{1,249}$/.test(name)) {
        return yield* new Fault({ message: `A topic's name has only letters, digits, ".", "_" and "-".` })
      }
      for (let tries = 1; ; tries++) {
        const { brokers, clusterId, topics } = yield* this.#sendToAny((connection) =>
          // One partition's trouble comes as an error, with the whole answer in it.
          this.library.metadataV12.api.async(connection, [name], false).catch((error) => {
            if (error.response === undefined) throw error
            return error.response as never
          }),
        )
        // A cluster whose brokers are all starting, or have stalled, names none.
        if (brokers.length > 0) this.#brokers = brokers
        const [{ errorCode, topicId, partitions }] = topics
        if (errorCode === 0) {
          const leaders = partitions
            .toSorted((left, right) => left.partitionIndex - right.partitionIndex)
            .map(({ leaderId }) => brokers.find(({ nodeId }) => nodeId === leaderId))
          const topic = { name, id: topicId, clusterId: clusterId ?? "", leaders }
          this.#topics.set(name, { topic, at: performance.now() })
          return topic
        }
        const fault = faultOfCode(this.library, errorCode)
        if (fault.code !== "UNKNOWN_TOPIC_OR_PARTITION") return yield* fault
        if (tries === MISSING_TOPIC_TRIES) {
          return yield* new Fault({ message: "Kafka has no such topic, and Weir creates none." })
        }
        yield* Effect.sleep(250)
      }
    })
  }

  /** Repeats `attempt` while its faults are transient: for ever, once the cluster has answered. */
  persist<A, R>(attempt: Effect.Effect<A, Fault, R>): Effect.Effect<A, Fault, R> {
    return Effect.gen({ self: this }, function* () {
      for (let failures = 0; ; failures++) {
        const began = performance.now()
        const result = yield* Effect.result(attempt)
        if (result._tag === "Success") return result.success
        const { message, code, isTransient } = result.failure
        const now = performance.now()
        if (!isTransient) return yield* result.failure
        if (this.#brokers.length === 0 && now > this.#giveUpAt) {
          return yield* new Fault({ message: `${message} Check the address, and whether it needs TLS or SASL.` })
        }
        if (now - began > QUIET_MILLIS) failures = 0
        this.#topics.clear()
        if ((code === undefined || failures > 12) && now - this.#warnedAt > QUIET_MILLIS) {
          this.#warnedAt = now
          yield* Effect.logWarning(`${message} Trying again.`)
        }
        yield* Effect.sleep(Math.min(LONGEST_PAUSE_MILLIS, 10 * 2 ** failures) * (0.5 + Math.random() / 2))
      }
    })
  }

  #sendToAny<A>(request: (connection: Connection) => Promise<A>): Effect.Effect<A, Fault> {
    return Effect.suspend(() => {
      const brokers = [...this.#seeds, ...this.#brokers]
      const turn = this.#turn
      return Effect.tapError(this.send(brokers[turn % brokers.length], GENERAL, request), ({ code }) =>
        Effect.sync(() => code === undefined && this.#turn === turn && this.#turn++),
      )
    })
  }
}
