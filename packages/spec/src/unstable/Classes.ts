/** What the class names in a config stand for. */
import { COMPUTATIONS, FLOW } from "../internal/classNames.ts"

/** The `family` decides which of sources, inputs, timers, state and sinks a computation may have. */
export interface ComputationClass {
  readonly family: "transform" | "swiftMap" | "swiftSource" | "transformSource"
  /** Hands each message on as it is, with no user code. */
  readonly passthrough: boolean
  /** Calls user code in a separate process. */
  readonly companion: boolean
}

/** Describes one of Flow's computation classes, or gives `undefined` for a user's own. */
export const computation = (className: string): ComputationClass | undefined => COMPUTATIONS.get(className)

/** A resource that the pipeline's own code serves. */
export const COMPANION_RESOURCE = `${FLOW}NCompanion::TCompanionResource`
