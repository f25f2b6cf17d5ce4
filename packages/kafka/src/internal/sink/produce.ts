// Sorts rows into batches, and sends those to the partitions' leaders.
import type { Buffer } from "node:buffer"
import type { Connection } from "@platformatic/kafka"
import * as Effect from "effect/Effect"
import { type Cluster, leaderOf, type Topic } from "../client/Cluster.ts"
import type { Fault } from "../client/Fault.ts"
import type { Library } from "../client/library.ts"
import type { Broker, Lane } from "../client/Links.ts"
import type { Options } from "../sinkOptions.ts"
import { BatchWriter, type Stamp } from "./BatchWriter.ts"
import { type RowRange, visitRows } from "./pieces.ts"

/** The settings and the connection with which one shard of a sink writes. */
export interface Producer {
  readonly cluster: Cluster
  readonly options: Options
  readonly shard: number
  readonly lane: Lane
  /** Its transactional id. */
  readonly id: string
}

export interface Load {
  readonly topic: Topic
  /** The number of its last row. */
  readonly last: number
  /** By partition. */
  readonly batches: ReadonlyMap<number, ReadonlyArray<BatchWriter>>
}

/** Well below the megabyte that a broker takes by default. A larger row has a batch to itself. */
const BATCH_BYTES = 256 * 1024
const ALL_REPLICAS = -1
const REPLICATION_MILLIS = 25_000

/** The rows after number `done`, as many as one transaction may hold. */
export const loadOf = ({ options, shard, id }: Producer, topic: Topic, range: RowRange, done: number): Load => {
  const { maxTransactionRows = 10_000, maxTransactionBytes = 16 * 1024 ** 2, idHeader, keyColumn } = options
  const batches = new Map<number, Array<BatchWriter>>()
  let last = done
  let bytes = 0
  visitRows(range, done, (hash, key, value) => {
    const partition = (keyColumn === undefined ? shard : hash) % topic.leaders.length
    let own = batches.get(partition)
    if (own === undefined) batches.set(partition, (own = []))
    const size = (key?.length ?? 0) + (value?.length ?? 0)
    if (own.length === 0 || own[own.length - 1].size + size > BATCH_BYTES) own.push(new BatchWriter())
    const batch = own[own.length - 1]
    const before = batch.size
    last++
    batch.add(key, value, idHeader === undefined ? undefined : [idHeader, `${id}:${last}`])
    bytes += batch.size - before
    return last - done < maxTransactionRows && bytes < maxTransactionBytes
  })
  return { topic, last, batches }
}

const request = (
  library: Library,
  connection: Connection,
  transactionalId: string | null,
  topic: string,
  parts: Array<readonly [partition: number, batch: Buffer]>,
): Promise<unknown> => {
  const { api, parseResponse } = library.produceV9
  const body = library.Writer.create()
    .appendString(transactionalId)
    .appendInt16(ALL_REPLICAS)
    .appendInt32(REPLICATION_MILLIS)
    .appendArray([topic], (writer) =>
      writer
        .appendString(topic)
        .appendArray(parts, (_, [index, batch]) => writer.appendInt32(index).appendBytes(batch)),
    )
    .appendTaggedFields()
  return library.createAPI<[], unknown>(api.key, api.version, () => body, parseResponse).async(connection)
}

/** A request holds one batch of each partition, so more take more rounds. Without `stamp` there is no transaction. */
export const produce = Effect.fnUntraced(function* (
  { cluster, options, lane, id }: Producer,
  { topic, batches }: Load,
  stamp?: (partition: number, records: number) => Stamp,
): Effect.fn.Return<void, Fault> {
  const { library } = cluster
  for (let round = 0; ; round++) {
    const byLeader = new Map<Broker, Array<readonly [number, Buffer]>>()
    for (const [partition, own] of batches) {
      if (round >= own.length) continue
      const leader = yield* leaderOf(topic, partition)
      const bytes = own[round].finish(library, options.compression, stamp?.(partition, own[round].count))
      byLeader.set(leader, [...(byLeader.get(leader) ?? []), [partition, bytes]])
    }
    if (byLeader.size === 0) return
    yield* Effect.forEach(
      byLeader,
      ([leader, parts]) =>
        cluster.send(leader, lane, (connection) => request(library, connection, stamp ? id : null, topic.name, parts)),
      { concurrency: "unbounded", discard: true },
    )
  }
})
