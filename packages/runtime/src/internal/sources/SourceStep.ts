import { type Cell, IllegalArgument, UnixTime } from "@weir/core"
import { Batch, type Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import { InputError, type StoreError } from "../../Errors.ts"
import type * as Source from "../../Source.ts"
import type { DeadLetterWriter } from "../deadLetters/DeadLetterWriter.ts"
import { noteOrigin } from "../deadLetters/rowOrder.ts"
import type { States } from "../state/States.ts"
import { bytesOf, rowsOf } from "../state/callSizes.ts"
import { Message } from "../steps/events.ts"
import { wholeSecond } from "../times.ts"
import { failThrown, type HandlerRunner } from "../steps/HandlerRunner.ts"
import type { StepError, Turn } from "../steps/Stage.ts"
import { NO_MESSAGES, type Projection, type StepOutputs } from "../steps/StepOutputs.ts"
import type { PartitionCursor } from "./PartitionCursor.ts"
import type { SourceWatermarks } from "./SourceWatermarks.ts"

export interface SourceParts {
  readonly step: Plan.Step
  readonly cursors: ReadonlyArray<PartitionCursor>
  readonly watermarks: SourceWatermarks
  readonly outputs: StepOutputs
  readonly states: States
  /** Unset for a passthrough. */
  readonly runner: HandlerRunner | undefined
  /** Set where bad rows become dead letters. */
  readonly letters: DeadLetterWriter | undefined
  readonly leaveOpen: boolean
  /** How far an event time may be ahead of the clock. */
  readonly futureMillis: number
  /** Messages with an earlier event time only move the watermark. It is 0 unless a reset has named a time. */
  readonly skipsBefore: number
}

/** A step that reads sources. It turns each partition's rows into messages with event times, ready for the merge. */
export class SourceStep {
  readonly parts: SourceParts
  /** How many rows it has read since it was loaded. */
  rowsRead = 0

  constructor(parts: SourceParts) {
    this.parts = parts
  }

  get step(): Plan.Step {
    return this.parts.step
  }

  /**
   * Queues the rows of a chunk, for a cursor that has none waiting. Without dead letters, a bad row ends the chunk and
   * becomes the cursor's `refusal`. With them, one that cannot be set aside throws an `InputError`.
   */
  takeChunk(cursor: PartitionCursor, chunk: Source.Chunk, nowMillis: number): void {
    const { step, runner, letters, leaveOpen } = this.parts
    const { route, key, unhandled } = cursor.parts
    const { rows, badRows = [], systemMillis, eventMillis } = chunk
    noteOrigin(chunk, cursor)
    for (const row of badRows) {
      if (letters?.addBadRow(step, { streamId: route.streamId, key }, row, chunk)) continue
      throw new InputError({ message: `${row.place}: ${row.reason} It is too large for a dead letter.` })
    }
    const before = cursor.rowsGiven
    const readAt = wholeSecond(nowMillis)
    const projections = this.parts.outputs.projectionsOf(route.streamId)
    const only = runner === undefined && projections.length === 1 ? projections[0] : undefined
    for (let index = 0; index < rows.length; index++) {
      const written = systemMillis?.[index] ?? readAt
      const time = eventMillis?.[index] ?? written
      // Nearly always the row is its message already, and needs no other form.
      const direct = only && this.#tryDirect(only, rows[index], time, written, chunk, index, nowMillis)
      if (direct !== undefined) {
        cursor.ready.push(direct)
        continue
      }
      const row = new Message(route, rows[index], time, written, chunk, index)
      row.key = key
      row.number = before + index + 1
      try {
        if (runner === undefined) for (const message of this.#copiesOf(row, nowMillis)) cursor.ready.push(message)
        else if (this.#passesCheck(row)) unhandled.push(row)
      } catch (error) {
        // The letters of the chunk's later rows are in the next commit already, so that must not take place.
        if (!(error instanceof InputError) || letters !== undefined) throw error
        this.rowsRead += chunk.positionAfter === undefined ? 0 : index
        return cursor.noteRefusal(
          chunk,
          index,
          new InputError({ message: error.message, cause: error.cause, isBadRow: true }),
          nowMillis,
        )
      }
    }
    cursor.noteChunk(chunk, nowMillis, leaveOpen)
    this.rowsRead += rows.length + badRows.length
  }

  /** Runs the step's code on a batch of the partition's rows. */
  handle(cursor: PartitionCursor, turn: Turn): Effect.Effect<void, StepError> {
    const { unhandled, key } = cursor.parts
    const count = Math.min(unhandled.size, this.step.batchRows, this.parts.states.maxKeys)
    const rows = unhandled.front(count)
    for (const row of rows) row.key = key
    return failThrown(
      this.#handle(rows, turn, (handled, messages) => {
        for (let left = handled; left > 0; left--) unhandled.shift()
        for (const message of messages) cursor.ready.push(message)
      }),
    )
  }

  /** Hands a dead letter to the step again. Its messages pass no merge, and move no watermark. */
  replay(_: Batch.Kind, input: Batch.Input, turn: Turn): Effect.Effect<void, StepError> {
    const { runner, outputs } = this.parts
    const row = input as Batch.Message
    const send = (messages: ReadonlyArray<Message>): void =>
      outputs.send(messages.filter(({ kind }) => kind !== "silent"))
    return failThrown(
      runner === undefined
        ? Effect.sync(() => send(this.#copiesOf(row, turn.nowMillis)))
        : Effect.suspend(() =>
            this.#passesCheck(row) ? this.#handle([row], turn, (_, messages) => send(messages)) : Effect.void,
          ),
    )
  }

  readonly #handle = Effect.fnUntraced(
    { self: this },
    function* (
      rows: ReadonlyArray<Batch.Message>,
      { nowMillis, budget }: Turn,
      deliver: (handled: number, messages: ReadonlyArray<Message>) => void,
    ): Effect.fn.Return<void, StoreError> {
      const { states } = this.parts
      const runner = this.parts.runner!
      let size = runner.takesList("message") ? rows.length : 1
      let next = 0
      const lane: Batch.Lane = {
        next: () => {
          if (next === rows.length || (next > 0 && budget.isSpent)) return undefined
          return runner.call("message", size === 1 ? [rows[next]] : rows, Batch.Watermarks.none)
        },
        done: (call) => {
          const { parents } = call
          let messages = NO_MESSAGES
          try {
            for (const group of call.groups) messages = this.parts.outputs.withGroup(messages, group, nowMillis)
            for (const message of messages) this.#refuseFuture(message, nowMillis)
            const groups = runner.accept(call, call.watermarks)
            if (call.cause !== undefined) messages = groups.map((letter) => this.#letterOf(letter))
          } catch (error) {
            if (!(error instanceof IllegalArgument)) throw error
            if (parents.length > 1) {
              // To find the row that has the bad time, the list is handled again one row at a time.
              size = 1
              return call.undo()
            }
            runner.reject(call)
            this.#setAside(parents[0], error)
            messages = NO_MESSAGES
          }
          next += parents.length
          deliver(parents.length, messages)
          budget.spend(bytesOf(call), rowsOf(call))
        },
      }
      yield* states.load(rows, nowMillis)
      yield* runner.run(Batch.runLane(lane))
      states.keep()
    },
  )

  /** A letter keeps its input's time, and its stream's rule for event times does not apply to it. */
  #letterOf({ parents, messages: [{ streamId, row, eventMillis }] }: Batch.Group): Message {
    const { systemMillis, origin, sourceIndex } = parents[0] as Message
    const letter = new Message(
      this.parts.outputs.get(streamId).stream.route,
      row,
      eventMillis,
      systemMillis,
      origin,
      sourceIndex,
    )
    letter.kind = "letter"
    return letter
  }

  /** Gives nothing for a bad row, which then takes the slower way to its error or dead letter. */
  #tryDirect(
    { output, project }: Projection,
    row: Cell.Row,
    time: number,
    written: number,
    chunk: Source.Chunk,
    index: number,
    nowMillis: number,
  ): Message | undefined {
    try {
      return this.#refuseFuture(output.make(project(row), time, written, chunk, index), nowMillis)
    } catch {
      return undefined
    }
  }

  /** A bad row reaches no stream, or its replay would reach one twice. */
  #copiesOf(row: Batch.Message, nowMillis: number): ReadonlyArray<Message> {
    const copies: Array<Message> = []
    try {
      this.parts.outputs.addCopies(row, nowMillis, copies)
      return copies.map((message) => this.#refuseFuture(message, nowMillis))
    } catch (error) {
      this.#setAside(row, error)
      return []
    }
  }

  /** For a step with code. A passthrough's rows are checked as they reach its outputs. */
  #passesCheck(row: Batch.Message): boolean {
    try {
      this.step.checks?.get(row.streamId)?.(row.row)
      return true
    } catch (error) {
      this.#setAside(row, error)
      return false
    }
  }

  #setAside(row: Batch.Input, error: unknown): void {
    const { step, letters, outputs } = this.parts
    if (error instanceof IllegalArgument && letters?.addRefusedRow(step, row, error.message)) return
    throw outputs.errorFor(row, error)
  }

  #refuseFuture(message: Message, nowMillis: number): Message {
    if (message.eventMillis <= nowMillis + this.parts.futureMillis) return message
    const time = UnixTime.format(UnixTime.fromMillis(message.eventMillis))
    throw new IllegalArgument({
      message: `The event time, ${time}, is too far in the future: it would make all later rows late. If it is right, raise the \`futureLimit\` option.`,
    })
  }
}
