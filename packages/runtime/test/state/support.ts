import { Column, Computation, FlowStreams, type Keyed, RuntimeContext, type StateDescriptors } from "@weir/core"
import { MemoryStore, Store, type StoreError } from "@weir/runtime"
import { Effect, Layer, Option } from "effect"
import { SqliteStore } from "../../../store-sqlite/src/index.ts"
import { scratchFile } from "../../../store-sqlite/test/support.ts"

/** Each use of a layer gives a new, empty store. */
export const STORES: ReadonlyArray<[name: string, layer: Layer.Layer<Store.Store, StoreError>]> = [
  ["the memory store", MemoryStore.layer],
  ["SQLite", Layer.suspend(() => SqliteStore.layer({ file: scratchFile() }))],
]

export interface Lookup {
  readonly path: string
  /** The last cell of each key. */
  readonly keys: ReadonlyArray<unknown>
}

/** Runs on a store that notes its lookups. `lookups` gives those made since it was last called. */
export const watching = <A, E, R>(
  test: (lookups: () => Array<Lookup>) => Effect.Effect<A, E, R>,
): Effect.Effect<A, E, R | Store.Store> =>
  Store.Store.use((store) => {
    const noted: Array<Lookup> = []
    const lookup: Store.Service["lookup"] = (path, keys) =>
      Effect.suspend(() => {
        noted.push({ path, keys: keys.map((key) => key.at(-1)) })
        return store.lookup(path, keys)
      })
    return Effect.provideService(
      test(() => noted.splice(0)),
      Store.Store,
      { ...store, lookup },
    )
  })

const columns = { id: Column.String.required, text: Column.String }

export const Event = FlowStreams.typed("event", columns)
export const Reference = FlowStreams.typed("reference", columns)

export type Row = FlowStreams.Row<typeof Event>

export const rows = (...ids: Array<string>): Array<Row> => ids.map((id) => ({ id, text: null }))

export const keyedBy = (column: string): string =>
  `[{name=hash; type=uint64; required=%true; expression="farm_hash(${column})"}; {name=${column}; type=string}]`

export const reader = (stream: string): string => `${stream}_reader={
  computation_class_name="NYT::NFlow::TSwiftPassthroughOrderedSourceComputation";
  source_streams={${stream}_queue={source_class_name="NYT::NFlow::TQueueSource"}}; output_stream_ids=[${stream}]}`

export const transform = (id: string, input: string, ...fields: Array<string>): string => `${id}={
  computation_class_name="NYT::NFlow::NCompanion::TTransformCompanionComputation";
  input_stream_ids=[${input}]; group_by_schema=${keyedBy("id")}; ${fields.join(";")}}`

export const config = (computations: ReadonlyArray<string>, dynamic = ""): string =>
  `{spec={computations={${computations.join(";")}}}; dynamic_spec={computations={${dynamic}}}}`

const PROFILE = "NYT::NFlow::NProfileState::TProfileState"

/** The field of a computation that declares one state. Its table is `//table`, and an internal one is the `writer`'s. */
export const declaring = ({ kind, name, messageType }: StateDescriptors.Any, joinOn = ""): string => {
  const table = (role: string, suffix: string): string =>
    `parameters={path="//table"}; ${messageType ? `external_state_${role}_class_name="${PROFILE}${suffix}"` : ""}`
  return {
    external: `external_state_managers={"${name}"={${table("manager", "Manager")}}}`,
    joined: `external_state_joiners={"${name}"={join_on={${joinOn}}; ${table("joiner", "Joiner")}}}`,
    joinedInternal: `state_joiners={"${name}"={join_on={${joinOn}}; computation_id=writer; state_name="${name}"}}`,
    internal: `parameters={internal_states=["${name}"]}`,
  }[kind]
}

/** The field of a computation's dynamic spec that sets a joiner's cache. */
export const caching = ({ kind, name }: StateDescriptors.Any, cache: string): string =>
  kind === "joined"
    ? `external_state_joiners={"${name}"={parameters={cache={${cache}}}}}`
    : `state_joiners={"${name}"={cache={${cache}}}}`

/** A computation of events that notes the state of each message and timer, or `null`. `take` empties the notes. */
export const observer = (
  id: string,
  descriptor: StateDescriptors.Any,
): { readonly computation: Computation.Computation; readonly take: () => Array<unknown> } => {
  const seen: Array<unknown> = []
  const note = Effect.fnUntraced(function* (keyed: Keyed) {
    seen.push(Option.getOrNull(yield* (yield* RuntimeContext.getState(descriptor, keyed)).get))
  })
  const computation = Computation.make(id, { inputs: [Event], states: [descriptor], onMessage: note, onTimer: note })
  return { computation, take: () => seen.splice(0) }
}

/** The computation `writer`, which sets the state to what it makes of a reference's text, or clears it for a null. */
export const writer = <A>(
  descriptor: StateDescriptors.External<string, A> | StateDescriptors.Internal<string, A>,
  valueOf: (text: string) => A,
): Computation.Computation =>
  Computation.make("writer", {
    inputs: [Reference],
    states: [descriptor],
    onMessage: Effect.fnUntraced(function* (message) {
      const state = yield* RuntimeContext.getState(descriptor, message)
      yield* message.payload.text === null ? state.clear : state.set(valueOf(message.payload.text))
    }),
  })
