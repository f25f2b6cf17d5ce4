// Gives a store an id, by which the instances of a group tell whether they have the same one.
import { randomUUID } from "node:crypto"
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import type { StoreError } from "../../Errors.ts"
import type * as Store from "../../Store.ts"
import { CheckpointStore, readMarks } from "../commit/CheckpointStore.ts"
import { CommitDraft } from "../commit/CommitDraft.ts"

/** It belongs to no pipeline, so taking its lease disturbs no run. */
const HOME: Store.Shard = { pipeline: "//weir/store", shard: 0 }
const ID_MARK = "id"
const MAX_TRIES = 20

/** The first call on a store makes the id. The lease settles it between instances that start together. */
export const storeId = (store: Store.Service): Effect.Effect<string, StoreError> => {
  const stored = Effect.map(readMarks(store, HOME), (marks) => marks.get(ID_MARK))
  return Effect.gen(function* () {
    if ((yield* stored) === undefined) {
      const checkpoints = yield* CheckpointStore.open(store, yield* CheckpointStore.acquire(store, HOME))
      const draft = new CommitDraft()
      if (checkpoints.marksUnder(ID_MARK).length === 0) draft.marks.set(ID_MARK, randomUUID())
      yield* checkpoints.commitNow(draft)
    }
    return `${JSON.parse((yield* stored)!)}/${store.copyId ?? ""}`
  }).pipe(
    Effect.tapError(() => Effect.flatMap(Random.nextBetween(10, 200), Effect.sleep)),
    Effect.retry({ while: (error) => error.reason === "Fenced", times: MAX_TRIES }),
  )
}
