import type { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import type { IllegalArgument, IllegalState } from "../../Errors.ts"
import type { Keyed } from "../../Input.ts"
import * as Names from "../../Names.ts"
import * as Payload from "../../Payload.ts"
import type * as RuntimeContext from "../../RuntimeContext.ts"
import type { StateAccessor } from "../../StateAccessor.ts"
import type * as StateDescriptors from "../../StateDescriptors.ts"
import type { TableSchema } from "../../TableSchema.ts"
import * as UnixTime from "../../UnixTime.ts"
import { refuse } from "../failures.ts"
import type { BatchScope } from "./BatchScope.ts"
import { illegalState, thrown } from "./effects.ts"
import { KeyedInput } from "./inputs.ts"
import type { Lane } from "./Invocation.ts"
import { RowAccessor, type RowView } from "./RowAccessor.ts"

/** The `RuntimeContext` of one lane. */
export class LaneContext implements RuntimeContext.Service {
  readonly epochInputEventWatermark: UnixTime.UnixTime
  readonly epochEventWatermarks: ReadonlyMap<string, UnixTime.UnixTime>
  readonly epochSystemWatermarks: ReadonlyMap<string, UnixTime.UnixTime>
  readonly computationParameters: Yson.Dictionary
  readonly computationDynamicParameters: Yson.Dictionary
  readonly #batch: BatchScope
  readonly #lane: Lane
  readonly #views = new Map<StateDescriptors.Any | string, RowView<unknown>>()

  constructor(batch: BatchScope, lane: Lane) {
    const { eventWatermarks, systemWatermarks } = batch.request
    this.epochInputEventWatermark =
      eventWatermarks.size === 0 ? UnixTime.zero : (Math.min(...eventWatermarks.values()) as UnixTime.UnixTime)
    this.epochEventWatermarks = eventWatermarks
    this.epochSystemWatermarks = systemWatermarks
    this.computationParameters = batch.bindings.setup.parameters
    this.computationDynamicParameters = batch.bindings.setup.dynamicParameters
    this.#batch = batch
    this.#lane = lane
  }

  get streamSchemas(): ReadonlyMap<string, TableSchema> {
    const { inputs, outputs } = this.#batch.bindings.setup
    return new Map([...inputs, ...outputs])
  }

  getState<D extends StateDescriptors.Any>(
    descriptor: D,
    keyed: Keyed,
  ): Effect.Effect<RuntimeContext.AccessorOf<D>, IllegalArgument | IllegalState> {
    return this.#accessor(descriptor, keyed)
  }

  getExternalStateAccessor(
    name: string,
    keyed: Keyed,
  ): Effect.Effect<StateAccessor<Payload.Payload>, IllegalArgument | IllegalState> {
    return this.#accessor(name.startsWith("/") ? name : `/${name}`, keyed)
  }

  createMessageBuilder(streamId: string): Effect.Effect<Payload.Builder, IllegalArgument> {
    return Effect.suspend(() => {
      try {
        return Effect.succeed(Payload.builder(this.#batch.bindings.outputSchema(streamId)))
      } catch (error) {
        return thrown(error)
      }
    })
  }

  #accessor<A>(state: StateDescriptors.Any | string, keyed: Keyed): Effect.Effect<A, IllegalArgument | IllegalState> {
    try {
      const view = this.#views.get(state) ?? this.#openView(state)
      const { key } = KeyedInput.unwrap(keyed, this.#batch)
      return Effect.succeed(new RowAccessor(view, view.slots.slot(key)) as A)
    } catch (error) {
      return thrown(error)
    }
  }

  #openView(state: StateDescriptors.Any | string): RowView<unknown> {
    const { bindings, states } = this.#batch
    const { name, columns } = typeof state === "string" ? { name: state, columns: undefined } : state
    const place = `${bindings.place}, state ${JSON.stringify(name)}`
    if (!bindings.setup.managers.includes(name)) {
      const hint = Names.hint(String(name), bindings.setup.managers)
      refuse(`${place}: it is not declared in the computation's external_state_managers. ${hint}`)
    }
    const slots = states.get(name) ?? illegalState(`${place}: it is declared, but was not loaded for this batch`)
    const view = { place, slots, codec: bindings.state(name, columns, slots.schema), lane: this.#lane }
    this.#views.set(state, view)
    return view
  }
}
