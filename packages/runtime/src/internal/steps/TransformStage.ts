import { UnixTime } from "@weir/core"
import type { Batch } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type { HandlerError, InputError, StoreError } from "../../Errors.ts"
import type { Channel } from "./Channel.ts"
import type { Envelope } from "./Envelope.ts"
import type { Inbox } from "./Inbox.ts"
import type { KeyVisitor } from "./KeyVisitor.ts"
import type { Inputs } from "../deadLetters/Replayer.ts"
import { rowBytes } from "../commit/rowBytes.ts"
import type { States } from "../state/States.ts"
import type { TimerStream } from "../timers/TimerStream.ts"
import type { HandlerRunner } from "./HandlerRunner.ts"

export interface TransformParts<E> {
  readonly worker: HandlerRunner<E>
  readonly inputs: ReadonlyArray<{ readonly inbox: Inbox; readonly channel: Channel }>
  readonly timers: ReadonlyMap<string, TimerStream>
  readonly visitors: ReadonlyArray<KeyVisitor>
  readonly states: States
}

/** A computation that reads streams: it takes a batch, loads its state, runs it, and applies what it changed. */
export class TransformStage<E> {
  readonly parts: TransformParts<E>
  lateMessages = 0
  timersFired = 0
  readonly #watermarks = { event: new Map<string, UnixTime.UnixTime>(), system: new Map<string, UnixTime.UnixTime>() }
  /** A Swift computation stores nothing, so its outputs keep the system time of their inputs. */
  readonly #isSwift: boolean

  constructor(parts: TransformParts<E>) {
    this.parts = parts
    this.#isSwift = parts.worker.step.keepsSystemTime
  }

  get worker(): HandlerRunner<E> {
    return this.parts.worker
  }

  /** Brings all its watermarks up to what has been handled. Gives whether one has moved. */
  advanceWatermarks(now: UnixTime.UnixTime): boolean {
    const { worker, inputs, timers } = this.parts
    const { event, system } = this.#watermarks
    for (const { inbox, channel } of inputs) {
      event.set(inbox.streamId, inbox.watermark as UnixTime.UnixTime)
      const written = Math.min(inbox.systemWatermark ?? channel.systemWatermark, now)
      system.set(inbox.streamId, Math.max(written, system.get(inbox.streamId) ?? 0) as UnixTime.UnixTime)
    }
    for (const timer of timers.values()) {
      event.set(timer.id, timer.watermark as UnixTime.UnixTime)
      system.set(timer.id, now)
    }
    let moved = false
    for (const timer of timers.values()) {
      if (timer.advance(this.#watermarks, now)) moved = true
      event.set(timer.id, timer.watermark as UnixTime.UnixTime)
    }
    for (const { channel, parents } of worker.outputs.values()) {
      const lowest = (clock: ReadonlyMap<string, number>): number =>
        Math.min(now, ...parents.map((id) => clock.get(id) ?? now))
      if (channel.advance(lowest(event), this.#isSwift ? lowest(system) : now)) moved = true
    }
    return moved
  }

  /** Runs one batch under the watermarks as they stand. Gives whether there was anything to run. */
  runBatch(nowMillis: number): Effect.Effect<boolean, HandlerError<E> | InputError | StoreError> {
    const now = UnixTime.fromMillis(nowMillis)
    const visits = this.#takeVisits(now)
    const timers = this.#takeTimers(now)
    const messages = this.#takeMessages()
    if (messages.length + timers.length + visits.length === 0) return Effect.succeed(false)
    return Effect.as(this.run({ messages, timers, visits }, nowMillis), true)
  }

  readonly run = Effect.fnUntraced(
    { self: this },
    function* (
      { messages, timers, visits = [] }: Inputs,
      nowMillis: number,
    ): Effect.fn.Return<void, HandlerError<E> | InputError | StoreError> {
      const now = UnixTime.fromMillis(nowMillis)
      const { worker, states } = this.parts
      yield* states.load([messages, timers, visits], nowMillis)
      const eventWatermarks = new Map(this.#watermarks.event)
      const request = {
        messages,
        timers,
        visits,
        states: states.loaded,
        eventWatermarks,
        systemWatermarks: new Map(this.#watermarks.system),
      }
      const response = yield* worker.run(request, this.#isSwift ? undefined : now)
      states.apply(response)
      for (const group of response?.groups ?? []) {
        for (const timer of group.timers) this.parts.timers.get(timer.streamId)!.queue.add(timer)
      }
      this.timersFired += timers.length
    },
  )

  #takeVisits(now: UnixTime.UnixTime): Array<Batch.Input> {
    const { worker, visitors } = this.parts
    const visits: Array<Batch.Input> = []
    for (const visitor of visitors) {
      if (!worker.isBlocked(visitor.settings.streamId)) visitor.take(worker.step.batchRows, now, visits)
    }
    return visits
  }

  #takeTimers(now: UnixTime.UnixTime): Array<Batch.Timer> {
    const { worker } = this.parts
    const timers: Array<Batch.Timer> = []
    for (const { id, queue, dueTime } of this.parts.timers.values()) {
      if (!worker.isBlocked(id)) queue.takeDue(dueTime, worker.step.batchRows, now, timers)
    }
    return timers
  }

  /** In the order in which they were made, whatever their stream. */
  #takeMessages(): Array<Envelope> {
    const { worker, inputs } = this.parts
    const { batchRows: mostRows, batchBytes: mostBytes } = worker.step
    const ready = inputs
      .map(({ inbox }) => inbox)
      .filter((inbox) => inbox.size > 0 && !worker.isBlocked(inbox.streamId))
    const watermarks = this.#watermarks.event
    const messages: Array<Envelope> = []
    for (let bytes = 0; messages.length < mostRows && bytes < mostBytes;) {
      let earliest: Inbox | undefined
      for (const inbox of ready) {
        if (inbox.size > 0 && (earliest === undefined || inbox.first!.number < earliest.first!.number)) earliest = inbox
      }
      if (earliest === undefined) break
      const message = earliest.shift()
      if (message.eventTime < watermarks.get(message.streamId)!) this.lateMessages++
      messages.push(message)
      bytes += rowBytes(message.row)
    }
    return messages
  }
}
