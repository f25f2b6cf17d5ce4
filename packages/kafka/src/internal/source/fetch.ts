// One Fetch request for many partitions. The answer's batches are left as bytes.
import type { Connection, Reader } from "@platformatic/kafka"
import { faultOfCode } from "../client/clientErrors.ts"
import type { Library } from "../client/library.ts"
import type { Feed, Fetched } from "./Feed.ts"

const MAX_BYTES = 8 * 1024 ** 2
const READ_COMMITTED = 1
/** The session id and epoch that ask for no fetch session. */
const NO_SESSION = [0, -1] as const

export const placeOf = (topicId: string, index: number): string => `${topicId}/${index}`

const readPartition = (reader: Reader): Fetched => {
  const errorCode = reader.readInt16()
  const highWatermark = Number(reader.readInt64())
  // The last stable offset and the first one.
  reader.skip(16)
  const aborted = reader.readArray(() => ({ producerId: reader.readInt64(), firstOffset: Number(reader.readInt64()) }))
  // The preferred replica.
  reader.skip(4)
  return { errorCode, highWatermark, aborted, bytes: reader.readBytes() }
}

const readAnswer = (library: Library, reader: Reader): ReadonlyMap<string, Fetched> => {
  // The time of throttling, and later the session id.
  const errorCode = reader.skip(4).readInt16()
  if (errorCode !== 0) throw faultOfCode(library, errorCode)
  const answers = new Map<string, Fetched>()
  reader.skip(4).readArray(() => {
    const topicId = reader.readUUID()
    reader.readArray(() => answers.set(placeOf(topicId, reader.readInt32()), readPartition(reader)))
  })
  return answers
}

/** The broker serves `feeds` in order, and gives a batch above the limits to the first alone. */
export const fetchFrom = (
  library: Library,
  connection: Connection,
  feeds: ReadonlyArray<Feed>,
  holdMillis: number,
): Promise<ReadonlyMap<string, Fetched>> => {
  const { api, createRequest } = library.fetchV13
  const topics = feeds.map(({ topic, index: partition, offset, fetchBytes: partitionMaxBytes }) => ({
    topicId: topic.id,
    partitions: [
      { partition, fetchOffset: BigInt(offset), partitionMaxBytes, currentLeaderEpoch: -1, lastFetchedEpoch: -1 },
    ],
  }))
  return library
    .createAPI<[], ReadonlyMap<string, Fetched>>(
      api.key,
      api.version,
      () => createRequest(holdMillis, 1, MAX_BYTES, READ_COMMITTED, ...NO_SESSION, topics, [], ""),
      (_id, _key, _version, reader) => readAnswer(library, reader),
    )
    .async(connection)
}
