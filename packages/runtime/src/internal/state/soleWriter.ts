import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import { retrying } from "../commit/storeCalls.ts"

/** Whether the store knows that nobody else has written a row, so that a key which this run has not written has none. */
export const isSoleWriter = ({ store, lease }: CheckpointStore): Effect.Effect<boolean, StoreError> =>
  store.isSoleWriter === undefined ? Effect.succeed(false) : retrying(Effect.suspend(() => store.isSoleWriter!(lease)))
