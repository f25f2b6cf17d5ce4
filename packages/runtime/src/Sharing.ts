/**
 * Several instances on one store. An outside group, such as Kafka's, shares out the shards. A shard is a run of its own,
 * with its lease, timers, positions and output, so the group decides who works, and the store alone who may commit.
 */
import type { Cell } from "@weir/core"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type * as Stream from "effect/Stream"
import type { InputError, StoreError } from "./Errors.ts"

/** This instance's place in a group, for as long as the scope of `join` is open. */
export interface Membership {
  /** Shards are numbered from 0 to one below this. */
  readonly count: number
  /** The shard that owns the keys whose first column, computed ones aside, holds `cell`. */
  readonly shardOf: (cell: Cell.Cell) => number
  /** Tells the user how to put a row in its shard. It ends the error about a row that is not. */
  readonly placementAdvice: string
  /** This instance's shards, at first and after each change. Failing ends the run. */
  readonly assignments: Stream.Stream<ReadonlySet<number>, InputError>
  /** Asks the group afresh, and gives whether this instance has the shard. It waits while the group is out of reach. */
  readonly confirm: (shard: number) => Effect.Effect<boolean, InputError>
}

/** What the engine tells a group of this instance. */
export interface Applicant {
  /** The same for all instances on one store. A group must refuse one whose id differs from its members'. */
  readonly storeId: Effect.Effect<string, StoreError>
}

/** What a source gives the engine so that instances can share it. A run joins it once. */
export interface Group {
  /** Closing the scope leaves the group. */
  readonly join: Effect.Effect<Membership, InputError, Scope.Scope>
}
