// The engine's spans. Without an exporter none is made.
import * as Effect from "effect/Effect"
import * as Tracer from "effect/Tracer"
import type * as Store from "../../Store.ts"

const inSpan = <A, E>(
  name: string,
  { pipeline, shard }: Store.Shard,
  effect: Effect.Effect<A, E>,
  describe: (result: A) => Record<string, unknown>,
): Effect.Effect<A, E> =>
  Effect.withFiber((fiber) => {
    if (fiber.getRef(Tracer.Tracer) === Tracer.nativeTracer) return effect
    const described = Effect.tap(effect, (result) => Effect.annotateCurrentSpan(describe(result)))
    const attributes = { "weir.pipeline": pipeline, "weir.shard": shard }
    return Effect.withSpan(described, name, { attributes, captureStackTrace: false })
  })

/** `epoch` gives whether anything has happened. */
export const inEpochSpan = <E>(shard: Store.Shard, epoch: Effect.Effect<boolean, E>): Effect.Effect<boolean, E> =>
  inSpan("weir.epoch", shard, epoch, (isBusy) => ({ "weir.idle": !isBusy }))

export const inCommitSpan = <E>(
  shard: Store.Shard,
  { tables, timers }: Store.Commit,
  epochs: number,
  commit: Effect.Effect<void, E>,
): Effect.Effect<void, E> => {
  // Counted now, so that the span does not keep the commit's rows in memory.
  let [rows, timerChanges] = [0, 0]
  for (const changes of tables.values()) rows += changes.length
  for (const { set, fired } of timers.values()) timerChanges += set.length + fired.length
  return inSpan("weir.commit", shard, commit, () => ({
    "weir.epochs": epochs,
    "weir.rows": rows,
    "weir.timers": timerChanges,
  }))
}
