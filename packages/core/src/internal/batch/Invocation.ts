import type { Yson } from "@weir/yson"
import type * as Effect from "effect/Effect"
import type * as Cell from "../../Cell.ts"
import type { IllegalArgument, IllegalState } from "../../Errors.ts"
import type { FlowStream } from "../../FlowStreams.ts"
import type { Keyed } from "../../Input.ts"
import type * as OutputCollector from "../../OutputCollector.ts"
import * as Payload from "../../Payload.ts"
import type * as RuntimeContext from "../../RuntimeContext.ts"
import type { StateAccessor } from "../../StateAccessor.ts"
import type * as StateDescriptors from "../../StateDescriptors.ts"
import type { TableSchema } from "../../TableSchema.ts"
import type { UnixTime } from "../../UnixTime.ts"
import type { BatchScope } from "./BatchScope.ts"
import type { Group, Input, OutputMessage, OutputTimer } from "./data.ts"
import { illegalState, immediate } from "./effects.ts"
import { addMessage, addTimer } from "./outputs.ts"
import { accessorFor } from "./stateAccess.ts"
import type { Slot } from "./StateSlots.ts"

interface Write {
  readonly slot: Slot
  readonly replaced: Cell.Row | null
  readonly earlier: Write | undefined
}

const NOTHING: ReadonlyArray<never> = []

/**
 * One call of a handler: its two services, what it has given out, and how to take back what it has written. Each call
 * has services of its own, so that a fiber which outlives its handler cannot act for a later input.
 */
export class Invocation implements Group, RuntimeContext.Service, OutputCollector.Service {
  declare readonly batch: BatchScope
  declare readonly parents: ReadonlyArray<Input>
  declare messages: ReadonlyArray<OutputMessage>
  declare timers: ReadonlyArray<OutputTimer>
  declare ended: boolean
  declare private lastWrite: Write | undefined

  constructor(batch: BatchScope, parents: ReadonlyArray<Input>) {
    this.batch = batch
    this.parents = parents
    this.messages = this.timers = NOTHING
    this.ended = false
    this.lastWrite = undefined
  }

  assertRunning(): void {
    if (this.ended) illegalState("State and output can be used only while their handler is running")
  }

  keepMessage(message: OutputMessage): void {
    if (this.messages === NOTHING) this.messages = [message]
    else (this.messages as Array<OutputMessage>).push(message)
  }

  keepTimer(timer: OutputTimer): void {
    if (this.timers === NOTHING) this.timers = [timer]
    else (this.timers as Array<OutputTimer>).push(timer)
  }

  write(slot: Slot, row: Cell.Row | null): void {
    this.assertRunning()
    this.lastWrite = { slot, replaced: slot.row, earlier: this.lastWrite }
    slot.row = row
  }

  undo(): void {
    for (let write = this.lastWrite; write !== undefined; write = write.earlier) write.slot.row = write.replaced
  }

  get epochInputEventWatermark(): UnixTime {
    return this.batch.inputWatermark
  }

  get epochEventWatermarks(): ReadonlyMap<string, UnixTime> {
    return this.batch.request.eventWatermarks
  }

  get epochSystemWatermarks(): ReadonlyMap<string, UnixTime> {
    return this.batch.request.systemWatermarks
  }

  get computationParameters(): Yson.Dictionary {
    return this.batch.bindings.setup.parameters
  }

  get computationDynamicParameters(): Yson.Dictionary {
    return this.batch.bindings.setup.dynamicParameters
  }

  get streamSchemas(): ReadonlyMap<string, TableSchema> {
    const { inputs, outputs } = this.batch.bindings.setup
    return new Map([...inputs, ...outputs])
  }

  getState<D extends StateDescriptors.Any>(
    descriptor: D,
    keyed: Keyed,
  ): Effect.Effect<RuntimeContext.AccessorOf<D>, IllegalArgument | IllegalState> {
    return immediate(accessorFor<RuntimeContext.AccessorOf<D>>, this, descriptor, keyed)
  }

  getExternalStateAccessor(
    name: string,
    keyed: Keyed,
  ): Effect.Effect<StateAccessor<Payload.Payload>, IllegalArgument | IllegalState> {
    return immediate(accessorFor<StateAccessor<Payload.Payload>>, this, name.startsWith("/") ? name : `/${name}`, keyed)
  }

  createMessageBuilder(streamId: string): Effect.Effect<Payload.Builder, IllegalArgument> {
    return immediate(() => Payload.builder(this.batch.bindings.outputSchema(streamId)))
  }

  addMessage<Id extends string, A>(
    stream: FlowStream<Id, A>,
    payload: A,
    options?: OutputCollector.MessageOptions,
  ): Effect.Effect<void, IllegalArgument | IllegalState> {
    return immediate(addMessage, this, stream, payload, options)
  }

  addTimer(timer: OutputCollector.NewTimer): Effect.Effect<void, IllegalArgument | IllegalState> {
    return immediate(addTimer, this, timer)
  }
}
