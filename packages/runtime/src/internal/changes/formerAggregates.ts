// An aggregate that leaves the code leaves its values in its step's tables. A later one of that name must not get them.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import { type Change, resetting, unsafe } from "./Change.ts"
import type { Comparison } from "./Comparison.ts"
import { aggregateValuesOf, isSamePlace } from "./StoredPlan.ts"

export const reusedNames = Effect.fnUntraced(function* ({
  holdings,
  before,
  after,
}: Comparison): Effect.fn.Return<Array<Change>, StoreError> {
  const reused = yield* Effect.filter(
    Arr.intersectionWith(isSamePlace)(after.steps.flatMap(aggregateValuesOf), before.formerValues ?? []),
    ({ path }) => Effect.map(holdings.countRows(path, 1), Boolean),
  )
  if (reused.length === 0) return []
  const [names, paths] = (["name", "path"] as const).map((field) => Arr.dedupe(reused.map((each) => each[field])))
  return [
    unsafe(
      `The code has "${names.join('", "')}" again, and a removed aggregate's values may still be in ${paths.join(", ")}.`,
      resetting("To delete those values", ...names.map((name) => ({ kind: "column", name }) as const)),
    ),
  ]
})
