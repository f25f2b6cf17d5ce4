import type * as Effect from "effect/Effect"
import type * as Cell from "../../Cell.ts"
import type { FlowStream } from "../../FlowStreams.ts"
import type { Keyed } from "../../Input.ts"
import type * as StateDescriptors from "../../StateDescriptors.ts"
import type { TableSchema } from "../../TableSchema.ts"
import * as UnixTime from "../../UnixTime.ts"
import * as Sorted from "../../unstable/Sorted.ts"
import type { Accessor } from "../batch/accessors.ts"
import type { Call } from "../batch/Call.ts"
import type { Input, Timer } from "../batch/data.ts"
import { KeyedInput } from "../batch/inputs.ts"
import { encodeOutput, inheritedTime, RESUME_TRIGGER } from "../batch/outputs.ts"
import { PAGE_ENTRIES, type SortedState } from "../batch/SortedState.ts"
import { accessorFor, sortedStateFor } from "../batch/stateAccess.ts"
import { refuse } from "../failures.ts"

const END_OF_TIME = UnixTime.max * 1000

export const ceilSecond = (millis: number): number => Math.ceil(millis / 1000) * 1000

const floorSecond = (millis: number): number => Math.floor(millis / 1000) * 1000

/** A state with one row for each key, which an operator uses as cells. */
export type CellState = StateDescriptors.Any & {
  readonly schema: TableSchema
  /** By the schema of the table. */
  readonly mappings: WeakMap<TableSchema, Sorted.Mapping>
}

export const cellState = (name: string, schema: TableSchema, kind: "external" | "joined" = "external"): CellState => ({
  kind,
  name,
  schema,
  mappings: new WeakMap(),
})

/**
 * One call of a handler, as a built-in operator sees it: state as cells, and times in milliseconds. Under a Flow worker
 * it rounds the times of outputs down and triggers up, so that an operator gives the same rows there.
 */
export class OperatorCall {
  declare readonly call: Call
  declare readonly input: Input
  declare readonly keyed: Keyed<any>
  /** The time that the row counts under. */
  declare time: number
  /** For a timer. No row with an earlier time is still to come, late ones aside. */
  declare readonly trigger: number
  /** Set if this call goes on with the work of the one before it: what that has given to `resume`. */
  declare readonly cursor: object | undefined

  constructor(keyed: Keyed) {
    this.call = KeyedInput.ownerOf(keyed) as Call
    this.input = KeyedInput.unwrap(keyed, this.call)
    this.keyed = keyed
    this.time = this.call.bindings.exactMillis(this.input) ?? this.input.eventMillis
    this.trigger = (this.input as Timer).triggerMillis
    this.cursor = undefined
    if (this.trigger === RESUME_TRIGGER)
      [this.time, this.trigger, this.cursor] = JSON.parse((this.input as Timer).name!)
  }

  /** A row with an earlier time is late. */
  get watermark(): number {
    return this.call.inputWatermarkMillis
  }

  /** How many entries one call should work through. Where a key's entries are one value, pages would save nothing. */
  get pageSize(): number {
    return this.call.scope.sorted === undefined ? Infinity : PAGE_ENTRIES
  }

  get isOnFlow(): boolean {
    return this.call.bindings.setup.isOnFlow === true
  }

  /** The timers that were set for this many milliseconds up to the trigger fire as one. */
  get resolution(): number {
    return this.isOnFlow ? 1000 : 1
  }

  /** Whether a timer may set the next one. On Flow the config must allow that, and one written by hand seldom does. */
  get mayRearm(): boolean {
    const { timerStreams, dependencies } = this.call.bindings.setup
    return !this.isOnFlow || dependencies.get(timerStreams[0])!.includes(timerStreams[0])
  }

  get hasNullKey(): boolean {
    return this.input.key.plain.includes(null)
  }

  sorted(state: StateDescriptors.Any): SortedState {
    return sortedStateFor(this.call, state, this.input.key)
  }

  accessor<A>(state: StateDescriptors.Any): Accessor<A> {
    return accessorFor(this.call, state, this.keyed)
  }

  get(state: CellState): Cell.Row | null {
    const accessor = this.accessor(state)
    return accessor.slot.row && mappingOf(state, accessor).read(accessor.slot.row)
  }

  set(state: CellState, cells: Cell.Row | null): void {
    const accessor = this.accessor(state)
    this.call.write(accessor.slot, cells && mappingOf(state, accessor).write(cells, accessor.slot.row))
  }

  /** The timer keeps the watermark at `outputTime`, so that what it emits with that time is not late downstream. */
  setTimer(trigger: number, outputTime: number = trigger - 1): void {
    const { call } = this
    const { isOnFlow, timerStreams } = call.bindings.setup
    if (trigger > END_OF_TIME)
      refuse(
        "the row's result would be due after the year 2099, which no watermark reaches. Shorten the window or the join's `within`",
      )
    if (isOnFlow || call.kind !== "timer") inheritedTime(call, timerStreams[0], call.parents)
    call.keepTimer(call.parents, {
      streamId: timerStreams[0],
      key: this.input.key,
      triggerMillis: isOnFlow ? ceilSecond(trigger) : trigger,
      eventMillis: isOnFlow ? floorSecond(outputTime) : outputTime,
    })
  }

  /** For a timer that only removes state, and so may be left out if no watermark ever gets there. */
  setCleanupTimer(trigger: number, outputTime?: number): void {
    if (trigger <= END_OF_TIME) this.setTimer(trigger, outputTime)
  }

  /**
   * Has `onTimer` called next, with this call's key, time and trigger, and with `cursor`, which must be short JSON. No
   * other input comes in between and no watermark moves, but commits may, so a hot key's work need not fit in memory.
   */
  resume(cursor: object = {}): void {
    const { call } = this
    call.keepTimer(call.parents, {
      streamId: call.bindings.setup.timerStreams[0],
      key: this.input.key,
      triggerMillis: RESUME_TRIGGER,
      eventMillis: END_OF_TIME,
      name: JSON.stringify([this.time, this.trigger ?? 0, cursor]),
    })
  }

  /** Removes a page of entries, and gives whether that was the last. */
  *removePage(state: StateDescriptors.Any, { from, to }: Sorted.Range): Effect.gen.Return<boolean> {
    const sorted = this.sorted(state)
    const page = yield* sorted.read({ from, to, limit: this.pageSize })
    for (const { position } of page) sorted.put(position, null)
    return page.length < this.pageSize
  }

  send(stream: FlowStream, payload: unknown, time: number): void {
    const { call } = this
    call.assertRunning()
    const row = encodeOutput(call, stream, payload)
    inheritedTime(call, stream.id, call.parents)
    const eventMillis = call.bindings.setup.isOnFlow ? floorSecond(time) : time
    call.keepMessage(call.parents, { streamId: stream.id, row, eventMillis, distribute: true, idSuffix: undefined })
  }
}

const mappingOf = ({ schema, mappings }: CellState, { view }: Accessor<unknown>): Sorted.Mapping => {
  const actual = view.parts.slots.schema
  let mapping = mappings.get(actual)
  if (mapping === undefined) mappings.set(actual, (mapping = Sorted.mapping(schema, actual)))
  return mapping
}
