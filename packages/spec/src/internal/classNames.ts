/** The `family` decides which of sources, inputs, timers, state and sinks a computation may have. */
export interface ComputationClass {
  readonly family: "transform" | "swiftMap" | "swiftSource" | "transformSource"
  /** Hands each message on as it is, with no user code. */
  readonly passthrough: boolean
  /** Calls user code in a separate process. */
  readonly companion: boolean
}

/** The namespace of Flow's own classes. */
export const FLOW = "NYT::NFlow::"

/** Calls a companion's handlers for its inputs, timers and visits. */
export const TRANSFORM = `${FLOW}NCompanion::TTransformCompanionComputation`

/** The default external state manager. */
export const SIMPLE_MANAGER = `${FLOW}TSimpleExternalStateManager`

/** The default external state joiner. */
export const SIMPLE_JOINER = `${FLOW}TSimpleExternalStateJoiner`

/** The manager of external state that holds protobuf messages. */
export const PROFILE_MANAGER = `${FLOW}NProfileState::TProfileStateManager`

/** The joiner of such state. */
export const PROFILE_JOINER = `${FLOW}NProfileState::TProfileStateJoiner`

/** A joiner that follows the keys of a key visitor. */
export const VISITOR_JOINER = `${FLOW}TStaticTableKeyVisitorJoiner`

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
