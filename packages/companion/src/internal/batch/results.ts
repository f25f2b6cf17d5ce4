// Turns the batch function's response into a reply that a worker accepts. The batch function has already refused
// unknown streams, parents that may not feed a stream, timers with parents of two keys, and rows that do not fit.
import { type Batch, Key } from "@weir/core"
import type { Streams } from "../Job.ts"
import type { JobSpec } from "../JobSpec.ts"
import { refuse } from "../refusal.ts"
import type * as Wire from "../wire/messages.ts"
import { RowWriter } from "../wire/RowWriter.ts"
import { SuffixMode } from "../wire/schema.ts"
import type { BatchKeys } from "./BatchKeys.ts"
import type { WireInput } from "./inputs.ts"
import type { States } from "./states.ts"
import { ByteString } from "@weir/yson"

const LARGEST_MESSAGE = 16 * 1024 ** 2

/** The worker gives each output its id, but cannot parse one without. */
const PLACEHOLDER_ID = Buffer.from("1")

const suffixOf = ({ idSuffix = "sequenceNumber" }: Batch.OutputMessage): object =>
  typeof idSuffix === "string"
    ? { mode: SuffixMode[idSuffix] }
    : { mode: SuffixMode.text, text: ByteString.toBytes(idSuffix.text) }

const writeGroup = (spec: JobSpec, streams: Streams, writer: RowWriter, group: Batch.Group): Wire.Group => {
  const { messages, timers } = group
  const parents = group.parents.length === 1 ? group.parents : [...new Set(group.parents)]
  const place = (streamId: string): string => `its output to "${streamId}" for the key ${Key.format(parents[0].key)}`
  if (spec.needsOneParent && parents.length > 1) {
    refuse(
      `${place(messages[0].streamId)} has ${parents.length} parents, and a Swift computation's has exactly one. Name it in \`parents\``,
    )
  }
  return {
    parentIds: parents.map((parent) => (parent as WireInput).idBytes),
    messages: messages.map(({ streamId, row, eventTime }) => {
      const stream = streams.byId.get(streamId)!
      const payload = stream.rows.encode(writer, row)
      if (payload.length > LARGEST_MESSAGE)
        refuse(`${place(streamId)} has ${payload.length} bytes, and Flow takes 16 MiB at most`)
      return { id: PLACEHOLDER_ID, systemTime: 0, payload, streamNumber: stream.number, eventTime }
    }),
    timers: timers.map(({ trigger, eventTime, streamId }) => ({
      trigger,
      eventTime,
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
