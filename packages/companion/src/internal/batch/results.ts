// Turns the batch function's response into a reply that a worker accepts. The batch function has already refused
// unknown streams, parents that may not feed a stream, timers with parents of two keys, and rows that do not fit.
import type { Batch } from "@weir/core/unstable"
import { ByteString } from "@weir/yson"
import type { Stream, Streams } from "../Job.ts"
import type { JobSpec } from "../JobSpec.ts"
import { refuse, rethrowAt } from "../refusal.ts"
import { briefKey } from "../shortened.ts"
import type * as Wire from "../wire/messages.ts"
import { LARGEST_BYTES, RowWriter } from "../wire/RowWriter.ts"
import { SuffixMode } from "../wire/schema.ts"
import type { BatchKeys } from "./BatchKeys.ts"
import type { WireInput } from "./inputs.ts"
import type { States } from "./states.ts"

/** A worker measures a message in its memory: with 16 bytes for each value, and with the ids that it has yet to give. */
const VALUE_BYTES = 16
const ROOM_FOR_IDS = 4096

/** The worker gives each output its id, but cannot parse one without. */
const PLACEHOLDER_ID = Buffer.from("1")

const toSeconds = (millis: number): number => millis / 1000

const suffixOf = ({ idSuffix = "sequenceNumber" }: Batch.OutputMessage): object =>
  typeof idSuffix === "string"
    ? { mode: SuffixMode[idSuffix] }
    : { mode: SuffixMode.text, text: ByteString.toBytes(idSuffix.text) }

const payloadOf = (writer: RowWriter, stream: Stream, { row, idSuffix }: Batch.OutputMessage): Buffer => {
  const payload = stream.rows.encode(writer, row)
  const suffixBytes = typeof idSuffix === "object" ? Buffer.byteLength(idSuffix.text) : 0
  const bytes = payload.length + row.length * VALUE_BYTES + suffixBytes
  return bytes + ROOM_FOR_IDS <= LARGEST_BYTES
    ? payload
    : refuse(`it has ${bytes} bytes, and Flow takes 16 MiB at most, of which ${ROOM_FOR_IDS} bytes are kept for ids`)
}

const writeGroup = (spec: JobSpec, streams: Streams, writer: RowWriter, group: Batch.Group): Wire.Group => {
  const { messages, timers } = group
  const parents = group.parents.length === 1 ? group.parents : [...new Set(group.parents)]
  const place = (streamId: string): string => `its output to "${streamId}" for the key ${briefKey(parents[0].key)}`
  if (spec.needsOneParent && parents.length > 1) {
    refuse(
      `${place(messages[0].streamId)} has ${parents.length} parents, and a Swift computation's has exactly one. Name it in \`parents\``,
    )
  }
  return {
    parentIds: parents.map((parent) => (parent as WireInput).idBytes),
    messages: messages.map((message) => {
      const { streamId } = message
      const eventTime = toSeconds(message.eventMillis)
      const stream = streams.byId.get(streamId)!
      try {
        const payload = payloadOf(writer, stream, message)
        return { id: PLACEHOLDER_ID, systemTime: 0, payload, streamNumber: stream.number, eventTime }
      } catch (error) {
        return rethrowAt(place(streamId), error)
      }
    }),
    // On Flow, the batch function refuses to cancel a timer.
    timers: (timers as ReadonlyArray<Batch.OutputTimer>).map(({ triggerMillis, eventMillis, streamId }) => ({
      trigger: toSeconds(triggerMillis),
      eventTime: toSeconds(eventMillis),
      streamId: spec.timerStreams.length === 1 ? undefined : Buffer.from(streamId),
    })),
    // Each list is either empty or as long as that of the messages.
    distribute: messages.some((message) => !message.distribute)
      ? messages.map((message) => message.distribute)
      : undefined,
    suffixes: messages.some((message) => message.idSuffix !== undefined) ? messages.map(suffixOf) : undefined,
  }
}

export const writeResults = (
  batch: { readonly spec: JobSpec; readonly streams: Streams; readonly keys: BatchKeys; readonly states: States },
  response: Batch.Response<unknown>,
): Wire.Results => {
  const { spec, streams, keys, states } = batch
  const writer = new RowWriter()
  const changed = (kind: "internal" | "external"): Array<Wire.ChangedState> =>
    [...states[kind]].flatMap(([name, state]) => {
      const changes = response.changes.get(name) ?? []
      return changes.length > 0 ? [state.reply(changes, keys, writer)] : []
    })
  return {
    groups: response.groups.map((group) => writeGroup(spec, streams, writer, group)),
    internalStates: changed("internal"),
    externalStates: changed("external"),
  }
}
