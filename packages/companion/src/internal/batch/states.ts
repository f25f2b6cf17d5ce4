// Loads the three kinds of state in a request.
import type { Key } from "@weir/core"
import type { Job } from "../Job.ts"
import { keyLayout } from "../JobSpec.ts"
import { at, refuse } from "../refusal.ts"
import type * as Wire from "../wire/messages.ts"
import { RowLayout } from "../wire/RowLayout.ts"
import { StateFormat } from "../wire/schema.ts"
import type { BatchKeys } from "./BatchKeys.ts"
import { type Form, WireState } from "./WireState.ts"

export type States = Record<"internal" | "external" | "joined", ReadonlyMap<string, WireState>>

type KeyReader = (bytes: Buffer) => Key.Key

const formOf = (job: Job, { format, schema }: Wire.State): Form => {
  if (format === StateFormat.protobuf) return "protobuf"
  if (format !== StateFormat.row) refuse(`its format is ${format}, and only 0 and 1 are known`)
  return schema.length > 0 ? job.layout(schema) : refuse("it has no schema")
}

/** With `key_schema_override`, a joiner's rows come under keys of that schema. */
const overrideReader = (job: Job, name: string): KeyReader | undefined => {
  const override = job.spec.spec.external_state_joiners[name]?.join_on.key_schema_override
  if (override === undefined) return undefined
  const rows = new RowLayout(override)
  const keys = keyLayout(override)
  return (bytes) => keys.fromCells(rows.decode(bytes))
}

const load = (given: ReadonlyArray<Wire.State>, make: (state: Wire.State) => WireState): Map<string, WireState> =>
  new Map(given.map((state) => [state.name, at(`the state "${state.name}"`, () => make(state))]))

export const readStates = (job: Job, request: Wire.ProcessBatchRequest, keys: BatchKeys): States => {
  const ownKey: KeyReader = (bytes) => keys.read(bytes)
  // The worker leaves out an internal state for which no key has a value.
  const empty = job.spec.internalStates.map((name) => ({
    name,
    schema: Buffer.alloc(0),
    items: [],
    format: 0,
    messageType: "",
  }))
  return {
    internal: load([...empty, ...request.internalStates], (state) => new WireState(state, "internal", ownKey)),
    external: load(request.externalStates, (state) => new WireState(state, formOf(job, state), ownKey)),
    joined: load(
      request.joinedStates,
      (state) => new WireState(state, formOf(job, state), overrideReader(job, state.name) ?? ownKey),
    ),
  }
}
