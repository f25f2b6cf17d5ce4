import {
  Batch,
  type Cell,
  type Computation,
  IllegalArgument,
  Key,
  LogicalType,
  TableSchema,
  type UnixTime,
} from "@weir/core"
import type { Plan } from "@weir/spec"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import { HandlerDefect, HandlerError, InputError } from "../../Errors.ts"
import type { Channel } from "./Channel.ts"
import { Envelope } from "./Envelope.ts"
import { type Assigner, makeAssigner } from "./eventTimeAssigner.ts"

export interface Output {
  readonly channel: Channel
  readonly assign: Assigner
  /** The inputs and timers that it depends on. */
  readonly parents: ReadonlyArray<string>
}

const projection = (from: TableSchema.TableSchema, to: TableSchema.TableSchema): ((row: Cell.Row) => Cell.Row) => {
  if (from === to) return (row) => row
  const columns = to.columns.map(({ name, type }) => ({
    name,
    position: TableSchema.indexOf(from, name),
    required: !LogicalType.isNullable(type),
  }))
  return (row) =>
    columns.map(({ name, position, required }) => {
      const cell = row[position] ?? null
      if (required && cell === null) throw new IllegalArgument({ message: `Column "${name}": a value is required` })
      return cell
    })
}

const placeOf = (input: Batch.Input): string | undefined =>
  input instanceof Envelope ? input.locate?.(input.sourceIndex) : undefined

/** The part of a computation that sources and transforms share: it runs the code, and sends on what comes out. */
export class Worker<E> {
  readonly step: Plan.Step<E>
  readonly outputs: ReadonlyMap<string, Output>
  /** The highest event time that the last `send` or `passThrough` gave out. */
  latestEventTime = 0
  readonly #process: Batch.Process<E, never> | undefined
  readonly #routes: ReadonlyMap<string, ReadonlyArray<Output & { readonly project: (row: Cell.Row) => Cell.Row }>>

  constructor(
    step: Plan.Step<E>,
    channels: ReadonlyMap<string, Channel>,
    process: Batch.Process<E, never> | undefined,
  ) {
    const { spec, setup } = step
    this.step = step
    // An output that depends on another waits for what that one waits for.
    const parentsOf = (id: string): Array<string> =>
      spec.streams_dependency[id].flatMap((parent) => (setup.outputs.has(parent) ? parentsOf(parent) : [parent]))
    this.outputs = new Map(
      [...setup.outputs].map(([id, schema]) => {
        const assign = makeAssigner(spec.watermark_strategy.event_timestamp_assigner, schema)
        return [id, { channel: channels.get(id)!, assign, parents: parentsOf(id) }]
      }),
    )
    this.#process = process
    this.#routes = new Map(
      [...setup.inputs].map(([inputId, input]) => {
        const fed = [...this.outputs].filter(([id]) => spec.streams_dependency[id].includes(inputId))
        return [inputId, fed.map(([id, output]) => ({ ...output, project: projection(input, setup.outputs.get(id)!) }))]
      }),
    )
  }

  /** Whether a stream that depends on this one has to catch up first. The stream graph has no cycle, so one can. */
  isBlocked(streamId: string): boolean {
    for (const { parents, channel } of this.outputs.values())
      if (parents.includes(streamId) && channel.isFull) return true
    return false
  }

  /** Gives nothing for a passthrough. `systemTime` is unset where outputs keep that of their parent. */
  run(
    request: Batch.Request,
    systemTime: UnixTime.UnixTime | undefined,
  ): Effect.Effect<Batch.Response<unknown> | undefined, HandlerError<E> | InputError> {
    this.latestEventTime = 0
    if (this.#process === undefined)
      return Effect.as(this.#passThrough(request.messages as Array<Envelope>, systemTime), undefined)
    return Effect.flatMap(this.#process(request), (response): ReturnType<Worker<E>["run"]> =>
      response.failures.length > 0
        ? Effect.fail(this.#handlerError(response.failures[0]))
        : Effect.as(this.#send(response.groups, systemTime), response),
    )
  }

  #passThrough(
    messages: ReadonlyArray<Envelope>,
    systemTime: UnixTime.UnixTime | undefined,
  ): Effect.Effect<void, InputError> {
    for (const message of messages) {
      try {
        for (const route of this.#routes.get(message.streamId)!) {
          this.#emit(route, route.project(message.row), message.eventTime, systemTime ?? message.systemTime, message)
        }
      } catch (error) {
        return this.#badRow(message, error)
      }
    }
    return Effect.void
  }

  #send(
    groups: ReadonlyArray<Batch.Group>,
    systemTime: UnixTime.UnixTime | undefined,
  ): Effect.Effect<void, InputError> {
    for (const { parents, messages } of groups) {
      const parent = parents[0]
      try {
        for (const { streamId, row, eventTime, distribute } of messages) {
          this.#emit(this.outputs.get(streamId)!, row, eventTime, systemTime ?? parent.systemTime, parent, distribute)
        }
      } catch (error) {
        return this.#badRow(parent, error)
      }
    }
    return Effect.void
  }

  #emit(
    output: Output,
    row: Cell.Row,
    inherited: UnixTime.UnixTime,
    systemTime: UnixTime.UnixTime,
    parent: Batch.Input,
    distribute = true,
  ): void {
    const eventTime = output.assign(row, inherited, systemTime)
    if (eventTime > this.latestEventTime) this.latestEventTime = eventTime
    if (!distribute) return
    if (parent instanceof Envelope) output.channel.send(row, eventTime, systemTime, parent.locate, parent.sourceIndex)
    else output.channel.send(row, eventTime, systemTime, undefined, 0)
  }

  #badRow(parent: Batch.Input, cause: unknown): Effect.Effect<never, InputError> {
    if (!(cause instanceof IllegalArgument)) return Effect.die(cause)
    const place = placeOf(parent) ?? `An output of "${this.step.id}", for the key ${Key.format(parent.key)}`
    return Effect.fail(new InputError({ message: `${place}: ${cause.message}`, cause }))
  }

  #handlerError(failure: Batch.Failure<E | Computation.UsageError>): HandlerError<E> {
    const { parents, cause } = failure
    const [input] = parents
    const { id: computationId, setup } = this.step
    const thrown = Cause.squash(cause)
    const reason = Cause.hasFails(cause)
      ? (thrown as E)
      : new HandlerDefect({ message: Batch.describeCause(cause), cause: thrown })
    const kind = input instanceof Envelope ? "message" : "trigger" in input ? "timer" : "visit"
    const message = Batch.explain(failure, { computationId, kind, showKey: !setup.isSource, origin: placeOf(input) })
    return new HandlerError({ reason, computationId, streamId: input.streamId, message })
  }
}
