// A few cases of the operators' property-based tests, for stores other than the one in memory.
import { it } from "@effect/vitest"
import { Store } from "@weir/runtime"
import { Effect, type Scope } from "effect"
import fc from "fast-check"
import { forAll } from "../../../packages/testing/test/events.ts"
import { checkCollections, programs } from "../../../packages/testing/test/operators/collections.ts"
import { check, runs } from "../../../packages/testing/test/operators/scripts.ts"
import { SUBJECTS } from "../../../packages/testing/test/operators/subjects.ts"

/** `connect` gives a new, empty store each time. */
export const operatorSuite = (connect: Effect.Effect<Store.Service, unknown, Scope.Scope>): void => {
  const cases = fc.oneof(...["a sliding window", "a session window", "top", "a join"].map((name) => SUBJECTS[name]))
  it("operators agree with their models", () =>
    forAll(fc.noShrink(cases), runs(3), ([script, subject]) =>
      Effect.provideServiceEffect(check({ ...script, cacheBytes: 0 }, subject), Store.Store, connect),
    ))
  it("list and map state agrees with plain arrays", () =>
    forAll(fc.noShrink(programs), runs(2), (program) =>
      Effect.flatMap(connect, (store) => checkCollections({ ...program, cacheBytes: 0 }, store)),
    ))
}
