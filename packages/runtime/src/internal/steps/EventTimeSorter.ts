import type { Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { StoreError } from "../../Errors.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import type { CommitDraft, CommitParticipant } from "../commit/CommitDraft.ts"
import { recordNames } from "../commit/recordNames.ts"
import { originalOf, originAt, placeOf } from "../deadLetters/Origin.ts"
import { PagedQueue } from "../timers/PagedQueue.ts"
import { decodeEvents, encodeEvents } from "./eventPages.ts"
import { Message, type Route, Watermark } from "./events.ts"
import { failThrown } from "./HandlerRunner.ts"
import type { Layout } from "./Layout.ts"
import type { Place } from "./Schedule.ts"
import type { Stage, StepError, Turn } from "./Stage.ts"
import { LevelsMark } from "./StepClock.ts"

export interface SorterParts extends Place {
  readonly step: Plan.Step
  readonly layout: Layout
  readonly keepsOriginals: boolean
  /** How many small rows may stay in memory after a commit. */
  readonly limit: () => number
}

interface Input {
  /** To the step alone. */
  readonly route: Route
  level: number
  systemMillis: number
}

const SorterMark = Schema.Struct({ levels: LevelsMark, serial: Schema.Number })

/** Enough digits for any safe integer, so that the keys sort as their numbers do. */
const SERIAL_DIGITS = 16

/**
 * The stage before a step that wants its rows in event-time order. Rows wait here until the watermarks of all the step's
 * inputs have reached them. Each then goes out behind a watermark of its own time, so the step, which needs to know
 * nothing of this, fires the timers up to that time first. A late row goes out at once.
 */
export class EventTimeSorter implements Stage, CommitParticipant {
  readonly step: Plan.Step
  /** The name of its queue in the store. */
  readonly name: string
  readonly #parts: SorterParts
  readonly #inputs: ReadonlyMap<string, Input>
  readonly #rows: PagedQueue<Message>
  /** Keeps the rows of one time in the order of their arrival. */
  #serial: number
  /** What the step has been told. */
  #announced = { level: 0, systemMillis: 0 }

  constructor(checkpoints: CheckpointStore, parts: SorterParts) {
    const { step, layout, position, keepsOriginals, limit } = parts
    this.step = step
    this.name = recordNames.sortedRows(step.id)
    const mark = checkpoints.claim(this.name, SorterMark)
    const levels = new Map(mark?.levels)
    this.#parts = parts
    this.#serial = mark?.serial ?? 0
    this.#inputs = new Map(
      [...step.inputs.keys()].map((id) => [
        id,
        { route: layout.routeTo(id, [step.id]), level: levels.get(id) ?? 0, systemMillis: 0 },
      ]),
    )
    const encode = (message: Message): string => encodeEvents([message], { position, keepsOriginals })
    this.#rows = new PagedQueue(checkpoints, { name: this.name, limit, encode })
  }

  get pendingRows(): number {
    return this.#rows.pendingRows
  }

  get pendingBytes(): number {
    return this.#rows.pendingBytes
  }

  get isIdle(): boolean {
    const level = this.#lowest("level")
    return this.#parts.inbox.size === 0 && this.#rows.nextTrigger > level && this.#announced.level >= level
  }

  run(turn: Turn): Effect.Effect<boolean, StepError> {
    return failThrown(this.#sort(turn))
  }

  readonly #sort = Effect.fnUntraced({ self: this }, function* ({ budget }: Turn): Effect.fn.Return<
    boolean,
    StoreError
  > {
    const { inbox, next } = this.#parts
    let worked = false
    while (!next.isFull && !budget.isSpent) {
      const level = this.#lowest("level")
      if (this.#rows.nextTrigger <= level) {
        if (this.#rows.needsPage(level)) yield* this.#rows.readPage()
        else budget.spend(this.#release().bytes, 1)
        worked = true
        continue
      }
      this.#announce(level)
      if (inbox.size === 0) break
      const event = inbox.shift()
      if (event.route.readers[this.#parts.position] !== undefined) this.#takeIn(event)
      if (event.route.last > this.#parts.position) next.push(event)
      if (!(event instanceof Message)) continue
      budget.spend(event.bytes, 1)
      worked = true
    }
    return worked
  })

  flush(draft: CommitDraft): void {
    const levels = [...this.#inputs].map(([id, { level }]) => [id, level] as const)
    draft.lazyMarks.set(this.name, { levels, serial: this.#serial } satisfies typeof SorterMark.Type)
    this.#rows.flush(draft)
  }

  #takeIn(event: Message | Watermark): void {
    const input = this.#inputs.get(event.route.streamId)!
    if (event instanceof Watermark) {
      input.level = Math.max(input.level, event.level)
      input.systemMillis = Math.max(input.systemMillis, event.systemMillis)
      return
    }
    // A row may wait for long, and must not keep its source's whole chunk in memory.
    const place = placeOf(event)
    const original = this.#parts.keepsOriginals ? originalOf(event)?.slice() : undefined
    const copy = event.copy(input.route, place === undefined ? undefined : originAt(place, original))
    const key = String(++this.#serial).padStart(SERIAL_DIGITS, "0")
    this.#rows.add(event.eventMillis, key, event.eventMillis, copy, 2 * event.bytes + (original?.length ?? 0))
  }

  #release(): Message {
    const { trigger, value, payload } = this.#rows.first
    const message = value ?? (decodeEvents(this.name, payload!, this.#parts.layout.findRoute)[0] as Message)
    this.#rows.shift()
    this.#announce(trigger)
    this.#parts.next.push(message)
    return message
  }

  #announce(level: number): void {
    const systemMillis = this.#lowest("systemMillis")
    if (level <= this.#announced.level && systemMillis <= this.#announced.systemMillis) return
    this.#announced = { level: Math.max(level, this.#announced.level), systemMillis }
    for (const { route } of this.#inputs.values()) {
      this.#parts.next.push(new Watermark(route, this.#announced.level, systemMillis))
    }
  }

  #lowest(clock: "level" | "systemMillis"): number {
    let lowest = Infinity
    for (const input of this.#inputs.values()) lowest = Math.min(lowest, input[clock])
    return lowest
  }
}
