import { Plan } from "@weir/core/unstable"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import { portionOf, type ShardAssignment } from "../sharding/ShardAssignment.ts"
import type { CommitDraft, CommitParticipant, CheckpointStore } from "../commit/CheckpointStore.ts"
import { TimerQueue } from "./TimerQueue.ts"

export interface Watermarks {
  readonly event: ReadonlyMap<string, number>
  readonly system: ReadonlyMap<string, number>
}

/** One entry of `timer_streams`: its timers, its clock and its watermark. */
export class TimerStream implements CommitParticipant {
  readonly id: string
  /** Its name in the store. */
  readonly name: string
  readonly timeType: Plan.TimerStream["timeType"]
  readonly queue: TimerQueue
  watermark: number
  /** Timers with a trigger up to this are due. */
  dueTime = 0
  readonly #parents: ReadonlyArray<string>
  readonly #watched: ReadonlyMap<string, number>

  private constructor(step: Plan.Step, id: string, name: string, queue: TimerQueue, watermark: number) {
    this.id = id
    this.name = name
    this.timeType = Plan.timerStreamOf(step, id).timeType
    this.queue = queue
    this.watermark = watermark
    this.#parents = step.dependencies.get(id)!.filter((parent) => parent !== id)
    this.#watched = new Map(
      [...Plan.timerStreamOf(step, id).watches].map(([each, delay]) => [each, Math.floor(delay / 1000)]),
    )
  }

  static open(
    checkpoints: CheckpointStore,
    step: Plan.Step,
    id: string,
    assignment: ShardAssignment | undefined,
  ): Effect.Effect<TimerStream, StoreError> {
    const name = `timers/${step.id}/${id}`
    const queue = TimerQueue.open(checkpoints, {
      name,
      streamId: id,
      keys: Plan.keysOf(step),
      deduplicate: Plan.timerStreamOf(step, id).deduplicates,
      limit: () => portionOf(assignment, step.timersInMemory),
    })
    const watermark = checkpoints.claim<number>(`${name}/watermark`) ?? 0
    return Effect.map(queue, (opened) => new TimerStream(step, id, name, opened, watermark))
  }

  get pendingRows(): number {
    return this.queue.pendingRows
  }

  get pendingBytes(): number {
    return this.queue.pendingBytes
  }

  /** Gives whether its watermark has moved. */
  advance(watermarks: Watermarks, now: number): boolean {
    let due = now
    if (this.timeType !== "current_time") {
      const clock = this.timeType === "event_time" ? watermarks.event : watermarks.system
      for (const [id, delay] of this.#watched) due = Math.min(due, clock.get(id)! - delay)
    }
    this.dueTime = due
    let watermark = Math.min(now, this.queue.earliestEventTime)
    for (const id of this.#parents) watermark = Math.min(watermark, watermarks.event.get(id) ?? now)
    if (watermark <= this.watermark) return false
    this.watermark = watermark
    return true
  }

  flush(draft: CommitDraft): void {
    this.queue.flush(draft)
    draft.lazyMarks.set(`${this.name}/watermark`, this.watermark)
  }

  committed(): void {
    this.queue.committed()
  }
}
