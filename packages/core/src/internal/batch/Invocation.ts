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
import { addMessage, addTimer, type Lineage, lineageOf } from "./outputs.ts"
import { accessorFor } from "./stateAccess.ts"
import type { Slot } from "./StateSlots.ts"
import { type LiveValue, storeChanges } from "./TrackedView.ts"

interface Write {
  readonly slot: Slot
  readonly replaced: Cell.Row | null
  readonly earlier: Write | undefined
}

interface OpenGroup extends Group {
  messages: ReadonlyArray<OutputMessage>
  timers: ReadonlyArray<OutputTimer>
}

const appended = <A>(list: ReadonlyArray<A>, item: A): ReadonlyArray<A> => {
  if (list === NOTHING) return [item]
  const own = list as Array<A>
  own.push(item)
  return own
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
  declare messageCount: number
  declare timerCount: number
  declare private ended: boolean
  /** Once an output has named parents of its own, all that follow go into these, to keep their order. */
  declare private laterGroups: Array<OpenGroup> | undefined
  declare private live: Map<Slot, LiveValue> | undefined
  declare private lastWrite: Write | undefined
  declare private ownLineage: Lineage | undefined

  constructor(batch: BatchScope, parents: ReadonlyArray<Input>) {
    this.batch = batch
    this.parents = parents
    this.messages = this.timers = NOTHING
    this.messageCount = this.timerCount = 0
    this.ended = false
    this.lastWrite = this.laterGroups = this.live = this.ownLineage = undefined
  }

  assertRunning(): void {
    if (this.ended) illegalState("State and output can be used only while their handler is running")
  }

  get liveValues(): Map<Slot, LiveValue> {
    return (this.live ??= new Map())
  }

  /** That of its own parents is kept, since a batch handler has many, and may give an output for each. */
  lineage(parents: ReadonlyArray<Input>): Lineage {
    return parents === this.parents ? (this.ownLineage ??= lineageOf(parents)) : lineageOf(parents)
  }

  keepMessage(parents: ReadonlyArray<Input>, message: OutputMessage): void {
    const group = this.groupFor(parents)
    group.messages = appended(group.messages, message)
  }

  keepTimer(parents: ReadonlyArray<Input>, timer: OutputTimer): void {
    const group = this.groupFor(parents)
    group.timers = appended(group.timers, timer)
  }

  addGroupsTo(groups: Array<Group>): void {
    if (this.messages.length + this.timers.length > 0) groups.push(this)
    if (this.laterGroups !== undefined) for (const group of this.laterGroups) groups.push(group)
  }

  private groupFor(parents: ReadonlyArray<Input>): OpenGroup {
    const last = this.laterGroups?.at(-1) ?? this
    const same = (): boolean =>
      last.parents.length === parents.length && parents.every((each, at) => each === last.parents[at])
    if (last.parents === parents || same()) return last
    const group = { parents, messages: NOTHING, timers: NOTHING }
    this.laterGroups ??= []
    this.laterGroups.push(group)
    return group
  }

  write(slot: Slot, row: Cell.Row | null): void {
    this.assertRunning()
    this.lastWrite = { slot, replaced: slot.row, earlier: this.lastWrite }
    slot.row = row
  }

  /** Throws if a tracked value no longer encodes. */
  succeed(): void {
    if (this.live !== undefined) for (const [slot, live] of this.live) storeChanges(this, slot, live)
    this.ended = true
  }

  fail(): void {
    this.ended = true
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
    return immediate(accessorFor<StateAccessor<Payload.Payload>>, this, this.batch.bindings.untypedState(name), keyed)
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
