import { type Cell, type Computation, IllegalArgument, Key, LogicalType, TableSchema, UnixTime } from "@weir/core"
import { Batch, Plan } from "@weir/core/unstable"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import { HandlerDefect, HandlerError, InputError } from "../../Errors.ts"
import type { Channel } from "./Channel.ts"
import type { DeadLetterWriter } from "../deadLetters/DeadLetterWriter.ts"
import { Envelope } from "./Envelope.ts"
import { type Assigner, makeAssigner } from "./eventTimeAssigner.ts"

export interface Output {
  readonly channel: Channel
  readonly assign: Assigner
  /** The inputs and timers that it depends on. */
  readonly parents: ReadonlyArray<string>
}

export interface Handling<E> {
  /** Unset for a passthrough. */
  readonly process: Batch.Process<E, never> | undefined
  readonly box: DeadLetterWriter
  readonly setsBadRowsAside: boolean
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
  input instanceof Envelope ? input.origin?.locate(input.sourceIndex) : undefined

/** The part of a computation that sources and transforms share: it runs the code, and sends on what comes out. */
export class HandlerRunner<E> {
  readonly step: Plan.Step<E>
  readonly outputs: ReadonlyMap<string, Output>
  /** The highest event time that the last `send` or `passThrough` gave out. */
  latestEventTime = 0
  /** For a source: rows with a later event time are refused. */
  latestAllowed = Infinity
  /** Whether this is a source whose bad rows become dead letters. */
  readonly setsRowsAside: boolean
  readonly #handling: Handling<E>
  readonly #process: Batch.Process<E, never> | undefined
  readonly #routes: ReadonlyMap<string, ReadonlyArray<Output & { readonly project: (row: Cell.Row) => Cell.Row }>>

  constructor(step: Plan.Step<E>, channels: ReadonlyMap<string, Channel>, handling: Handling<E>) {
    this.step = step
    this.outputs = new Map(
      [...step.outputs].map(([id, schema]) => {
        const assign = makeAssigner(step, schema)
        return [id, { channel: channels.get(id)!, assign, parents: Plan.parentsOf(step, id) }]
      }),
    )
    this.#handling = handling
    this.#process = handling.process
    this.setsRowsAside =
      step.source !== undefined && (handling.setsBadRowsAside || Boolean(step.code?.failurePolicy?.deadLetter))
    this.#routes = new Map(
      [...step.inputs].map(([inputId, input]) => {
        const fed = [...this.outputs].filter(([id]) => step.dependencies.get(id)!.includes(inputId))
        return [inputId, fed.map(([id, output]) => ({ ...output, project: projection(input, step.outputs.get(id)!) }))]
      }),
    )
  }

  get box(): DeadLetterWriter {
    return this.#handling.box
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
    return Effect.flatMap(this.#process(request), (response): ReturnType<HandlerRunner<E>["run"]> => {
      const failure = response.failures.find((each) => !this.#setAside(each))
      return failure === undefined
        ? Effect.as(this.#send(this.#sendSourceLetters(response), systemTime), response)
        : Effect.fail(this.#handlerError(failure))
    })
  }

  #setAside({ kind, parents, cause }: Batch.Failure<unknown>): boolean {
    if (!this.step.code?.failurePolicy?.deadLetter) return false
    return this.#handling.box.addInput(this.step, kind, parents[0], Batch.describeCause(cause))
  }

  /**
   * Gives the other groups. A letter has the time of a row that its source never gave one, often the present, so it
   * must not move the watermark. Nor can it be a bad row, which would set its input aside twice.
   */
  #sendSourceLetters({ groups, failures }: Batch.Response<unknown>): ReadonlyArray<Batch.Group> {
    if (!this.step.source || failures.length === 0) return groups
    const failed = new Set(failures.map(({ parents }) => parents[0]))
    for (const { parents, messages } of groups) {
      if (!failed.has(parents[0])) continue
      const { systemTime, origin, sourceIndex } = parents[0] as Envelope
      for (const { streamId, row, eventTime } of messages)
        this.outputs.get(streamId)!.channel.send(row, eventTime, systemTime, origin, sourceIndex)
    }
    return groups.filter(({ parents }) => !failed.has(parents[0]))
  }

  #passThrough(
    messages: ReadonlyArray<Envelope>,
    systemTime: UnixTime.UnixTime | undefined,
  ): Effect.Effect<void, InputError> {
    for (const message of messages) {
      const { row, eventTime } = message
      const written = systemTime ?? message.systemTime
      const routes = this.#routes.get(message.streamId)!
      try {
        // A bad row must reach no stream, or its replay would reach one twice.
        if (routes.length > 1) for (const route of routes) this.#timeOf(route, route.project(row), eventTime, written)
        for (const route of routes) this.#emit(route, route.project(row), eventTime, written, message)
      } catch (error) {
        if (!this.#setRowAside([message], error)) return this.#badRow(message, error)
      }
    }
    return Effect.void
  }

  #send(
    groups: ReadonlyArray<Batch.Group>,
    systemTime: UnixTime.UnixTime | undefined,
  ): Effect.Effect<void, InputError> {
    const refused = this.setsRowsAside ? this.#refuseParents(groups) : undefined
    for (const { parents, messages } of groups) {
      const parent = parents[0]
      if (parents.length === 1 && refused?.has(parent)) continue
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

  /** Sets aside each input that has an output with a bad event time, before any of its outputs is sent. */
  #refuseParents(groups: ReadonlyArray<Batch.Group>): ReadonlySet<Batch.Input> {
    const refused = new Set<Batch.Input>()
    // An output of several inputs is sent whatever becomes of one of them, whose replay would then count twice.
    const lists = new Set(groups.map(({ parents }) => parents).filter((parents) => parents.length > 1))
    const shared = new Set([...lists].flat())
    for (const { parents, messages } of groups) {
      if (refused.has(parents[0]) || shared.has(parents[0])) continue
      try {
        for (const { streamId, row, eventTime } of messages) {
          this.#timeOf(this.outputs.get(streamId)!, row, eventTime, parents[0].systemTime)
        }
      } catch (error) {
        if (this.#setRowAside(parents, error)) refused.add(parents[0])
      }
    }
    return refused
  }

  /** Not where the handler may have changed state for it, which can no longer be undone. */
  #setRowAside(parents: ReadonlyArray<Batch.Input>, error: unknown): boolean {
    const isPossible = this.setsRowsAside && parents.length === 1 && !this.step.tables.some(Plan.isWritten)
    return (
      isPossible &&
      error instanceof IllegalArgument &&
      this.#handling.box.addInput(this.step, "row", parents[0], error.message)
    )
  }

  #timeOf(
    output: Output,
    row: Cell.Row,
    inherited: UnixTime.UnixTime,
    systemTime: UnixTime.UnixTime,
  ): UnixTime.UnixTime {
    const eventTime = output.assign(row, inherited, systemTime)
    if (eventTime <= this.latestAllowed) return eventTime
    throw new IllegalArgument({
      message: `The event time, ${UnixTime.format(eventTime)}, is too far in the future: it would make all later rows late. If it is right, raise --future-limit (the futureLimit option).`,
    })
  }

  #emit(
    output: Output,
    row: Cell.Row,
    inherited: UnixTime.UnixTime,
    systemTime: UnixTime.UnixTime,
    parent: Batch.Input,
    distribute = true,
  ): void {
    const eventTime = this.#timeOf(output, row, inherited, systemTime)
    if (eventTime > this.latestEventTime) this.latestEventTime = eventTime
    if (!distribute) return
    if (parent instanceof Envelope) output.channel.send(row, eventTime, systemTime, parent.origin, parent.sourceIndex)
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
    const { id: computationId, source } = this.step
    const thrown = Cause.squash(cause)
    const reason = Cause.hasFails(cause)
      ? (thrown as E)
      : new HandlerDefect({ message: Batch.describeCause(cause), cause: thrown })
    const message = Batch.explain(failure, { computationId, showKey: !source, origin: placeOf(input) })
    return new HandlerError({ reason, computationId, streamId: input.streamId, message })
  }
}
