import type { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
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
import * as SetAsideRows from "../../unstable/SetAsideRows.ts"
import { refuse } from "../failures.ts"
import type { BatchScope } from "./BatchScope.ts"
import type { Bindings } from "./Bindings.ts"
import { CallLog } from "./CallLog.ts"
import type { Input, Kind, SetAside } from "./data.ts"
import { deadLetterMessage } from "./deadLetters.ts"
import { illegalState, immediate } from "./effects.ts"
import { KeyedInput } from "./inputs.ts"
import { addMessage, addTimer, cancelTimer, type Emitter, type Lineage, lineageOf } from "./outputs.ts"
import { accessorFor } from "./stateAccess.ts"
import type { Watermarks } from "./Watermarks.ts"
import { mustRun, type WriteKinds } from "./writes.ts"

const HANDLER_ADVICE = "Write it as Effect.fnUntraced(function* (input) { … }), with yield* instead of await"

/**
 * One call of a handler, which is also the two services that the handler uses. Each call has services of its own, so
 * that a fiber which outlives its handler cannot act for a later input.
 */
export class Call extends CallLog implements Emitter, RuntimeContext.Service, OutputCollector.Service {
  declare readonly scope: BatchScope
  declare readonly bindings: Bindings
  declare readonly watermarks: Watermarks
  /** How closely the handler has looked at `watermarks`, if at all. Its result may depend on that much of them. */
  declare watermarksSeen: "seconds" | "millis" | undefined
  declare private messageCount: number
  declare private timerCount: number
  declare private ownLineage: Lineage | undefined

  /** A row handler has one parent, and a batch handler has its whole list. */
  constructor(scope: BatchScope, kind: Kind, parents: ReadonlyArray<Input>, watermarks: Watermarks) {
    super(kind, parents)
    this.scope = scope
    this.bindings = scope.bindings
    this.watermarks = watermarks
    this.watermarksSeen = undefined
    this.messageCount = this.timerCount = 0
    this.ownLineage = undefined
  }

  /** Calls the user's function, and gives its Effect. It throws whatever that function throws. */
  start(): Effect.Effect<unknown, unknown, unknown> {
    const { kind, parents, bindings } = this
    const { name, handle, takesList } = bindings.handler(kind)
    if (handle === undefined) return Effect.void
    const argument = takesList
      ? parents.map((input) => new KeyedInput(kind, input, this))
      : new KeyedInput(kind, parents[0], this)
    const result = handle(argument as never, bindings.settings)
    if (result === Effect.void) return Effect.void
    // `Effect.isEffect` is shared by all of Effect, so V8 cannot specialise it.
    return (result as Partial<Effect.Effect<unknown>> | null | undefined)?.[Effect.TypeId] !== undefined
      ? (result as Effect.Effect<unknown>)
      : refuse(`${bindings.place}: ${name} must return an Effect. ${HANDLER_ADVICE}`)
  }

  get writeKinds(): WriteKinds {
    return this.bindings.handler(this.kind).writeKinds
  }

  countMessage(): number {
    return ++this.messageCount
  }

  countTimer(): number {
    return ++this.timerCount
  }

  /** That of its own parents is kept, since a batch handler has many, and may give an output for each. */
  lineage(parents: ReadonlyArray<Input>): Lineage {
    return parents === this.parents ? (this.ownLineage ??= lineageOf(parents)) : lineageOf(parents)
  }

  /**
   * For the row handler of a built-in operator: makes its message a dead letter, in the commit that holds the call's
   * other effects. The call still succeeds. Throws `IllegalState` if there is no table or stream to take it.
   */
  setAside(aside: SetAside): void {
    const { computation, place } = this.bindings
    this.assertRunning()
    if (!computation.setsRowsAside || this.kind !== "message" || this.parents.length !== 1) {
      illegalState(`${place}: only onMessage can set a row aside, and only with \`setsRowsAside\``)
    }
    const stream = SetAsideRows.streamOf(computation)!
    const letter = deadLetterMessage(this.bindings, stream, this.kind, this.parents[0], aside.reason)
    if (letter !== undefined) this.keepMessage(this.parents, letter)
    else if (!this.scope.keepsDeadLetters) {
      illegalState(
        `${place} has rejected a row, and only Weir's engine has a table for dead letters. ` +
          `Handle such rows with the \`late\` option, or give the computation the output "${stream.id}". ${aside.reason}`,
      )
    }
    this.aside = aside
  }

  /** Whether the handler would have seen the same, had it been called with these watermarks. */
  holdsUnder(watermarks: Watermarks): boolean {
    if (this.watermarksSeen === undefined) return true
    if (!this.watermarks.looksLike(watermarks)) return false
    const { inputs } = this.bindings.setup
    return (
      this.watermarksSeen === "seconds" || this.watermarks.lowestMillisOf(inputs) === watermarks.lowestMillisOf(inputs)
    )
  }

  /** The lowest event watermark of the input streams. Timer streams do not count. */
  get inputWatermarkMillis(): number {
    this.watermarksSeen = "millis"
    return this.watermarks.lowestMillisOf(this.bindings.setup.inputs)
  }

  get epochInputEventWatermark(): UnixTime {
    this.watermarksSeen ??= "seconds"
    return this.watermarks.lowest
  }

  get epochEventWatermarks(): ReadonlyMap<string, UnixTime> {
    this.watermarksSeen ??= "seconds"
    return this.watermarks.event
  }

  get epochSystemWatermarks(): ReadonlyMap<string, UnixTime> {
    return this.watermarks.system
  }

  get computationParameters(): Yson.Dictionary {
    return this.bindings.setup.parameters
  }

  get computationDynamicParameters(): Yson.Dictionary {
    return this.bindings.setup.dynamicParameters
  }

  get streamSchemas(): ReadonlyMap<string, TableSchema> {
    const { inputs, outputs } = this.bindings.setup
    return new Map([...inputs, ...outputs])
  }

  isLate(message: Keyed): boolean {
    return KeyedInput.isLate(message) ?? message.eventTime < (this.epochEventWatermarks.get(message.streamId) ?? 0)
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
    return immediate(accessorFor<StateAccessor<Payload.Payload>>, this, this.bindings.untypedState(name), keyed)
  }

  createMessageBuilder(streamId: string): Effect.Effect<Payload.Builder, IllegalArgument> {
    return immediate(() => Payload.builder(this.bindings.outputSchema(streamId)))
  }

  addMessage<Id extends string, A>(
    stream: FlowStream<Id, A>,
    payload: A,
    options?: OutputCollector.MessageOptions,
  ): Effect.Effect<void, IllegalArgument | IllegalState> {
    return mustRun(this, "addMessage", stream?.id, this.unlistedMessage(stream, payload, options))
  }

  /** For the function `OutputCollector.addMessage`, which has listed the write already. */
  unlistedMessage(
    stream: FlowStream,
    payload: unknown,
    options?: OutputCollector.MessageOptions,
  ): Effect.Effect<void, IllegalArgument | IllegalState> {
    return immediate(addMessage, this, stream, payload, options)
  }

  addTimer(timer: OutputCollector.NewTimer): Effect.Effect<void, IllegalArgument | IllegalState> {
    return mustRun(this, "addTimer", "", this.unlistedTimer(timer))
  }

  /** For the function `OutputCollector.addTimer`, likewise. */
  unlistedTimer(timer: OutputCollector.NewTimer): Effect.Effect<void, IllegalArgument | IllegalState> {
    return immediate(addTimer, this, timer)
  }

  cancelTimer(
    name: string,
    options?: Pick<OutputCollector.TimerOptions, "parents">,
  ): Effect.Effect<void, IllegalArgument | IllegalState> {
    return mustRun(this, "cancelTimer", "", immediate(cancelTimer, this, name, options))
  }
}
