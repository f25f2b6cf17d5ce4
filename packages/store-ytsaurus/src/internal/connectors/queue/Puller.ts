import type { Cell } from "@weir/core"
import type { Tables } from "@weir/yt-client"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type * as Scope from "effect/Scope"
import type { Fault } from "../faults.ts"

export type Pulled = ReadonlyArray<Tables.Indexed<Cell.Row>>

export interface Limit {
  readonly rows: number
  readonly bytes: number
}

interface Reply {
  readonly rows: Pulled
  readonly atMillis: number
}

/** An older empty reply no longer shows that the partition is caught up. */
const FRESH_MILLIS = 100

/** Pulls one partition, with at most one pull made ahead of its use. */
export class Puller {
  /** The puller of the partition that the engine asks next. */
  next: Puller | undefined
  readonly #pull: (offset: number, limit: Limit) => Effect.Effect<Pulled, Fault>
  readonly #scope: Scope.Scope
  readonly #end: number
  #offset: number
  #hasBacklog = false
  #ahead: Fiber.Fiber<Reply, Fault> | undefined

  constructor(
    pull: (offset: number, limit: Limit) => Effect.Effect<Pulled, Fault>,
    offset: number,
    end: number,
    scope: Scope.Scope,
  ) {
    this.#pull = pull
    this.#offset = offset
    this.#end = end
    this.#scope = scope
  }

  /** The rows after those that it gave last. */
  take(limit: Limit): Effect.Effect<Pulled, Fault> {
    return Effect.gen({ self: this }, function* () {
      const askedAt = yield* Clock.currentTimeMillis
      let reply = this.#ahead === undefined ? undefined : yield* Fiber.join(this.#ahead)
      this.#ahead = undefined
      if (reply === undefined || (reply.rows.length === 0 && reply.atMillis < askedAt - FRESH_MILLIS)) {
        // The engine asks caught-up partitions one after another, which would cost a round trip for each.
        for (let other = this.next; other !== undefined; other = other.next) {
          if (!this.#hasBacklog && !other.#hasBacklog) yield* other.#pullAhead(limit)
        }
        reply = yield* this.#request(limit)
      }
      this.#hasBacklog = reply.rows.length > 0
      if (this.#hasBacklog) {
        this.#offset = reply.rows.at(-1)!.rowIndex + 1
        yield* this.#pullAhead(limit)
      }
      return reply.rows
    })
  }

  #request(limit: Limit): Effect.Effect<Reply, Fault> {
    const rows = Math.min(limit.rows, this.#end - this.#offset)
    return Effect.zipWith(this.#pull(this.#offset, { ...limit, rows }), Clock.currentTimeMillis, (rows, atMillis) => ({
      rows,
      atMillis,
    }))
  }

  #pullAhead(limit: Limit): Effect.Effect<void> {
    if (this.#ahead !== undefined || this.#offset >= this.#end) return Effect.void
    return Effect.map(Effect.forkIn(this.#request(limit), this.#scope, { startImmediately: true }), (fiber) => {
      this.#ahead = fiber
    })
  }
}
