import type { ComputationClass } from "../Classes.ts"

/** The namespace of Flow's own classes. */
export const FLOW = "NYT::NFlow::"

type Logic = "companion" | "function" | "passthrough"

const family = (
  name: ComputationClass["family"],
  classes: Partial<Record<Logic, string>>,
): Array<[string, ComputationClass]> =>
  Object.entries(classes).map(([logic, className]) => [
    FLOW + className,
    { family: name, passthrough: logic === "passthrough", companion: logic === "companion" },
  ])

export const COMPUTATIONS: ReadonlyMap<string, ComputationClass> = new Map([
  ...family("transform", {
    companion: "NCompanion::TTransformCompanionComputation",
    function: "TProcessFunctionComputation",
    passthrough: "TPassthroughComputation",
  }),
  ...family("swiftMap", {
    companion: "NCompanion::TSwiftMapCompanionComputation",
    function: "TProcessFunctionSwiftMapComputation",
    passthrough: "TSwiftPassthroughComputation",
  }),
  ...family("swiftSource", {
    companion: "NCompanion::TSwiftOrderedSourceCompanionComputation",
    function: "TProcessFunctionSourceComputation",
    passthrough: "TSwiftPassthroughOrderedSourceComputation",
  }),
  ...family("transformSource", {
    companion: "NCompanion::TTransformOrderedSourceCompanionComputation",
    function: "TProcessFunctionTransformOrderedSourceComputation",
  }),
])
