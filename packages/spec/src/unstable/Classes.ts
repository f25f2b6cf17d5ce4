/** What the class names in a config stand for. */
import { type ComputationClass, COMPUTATIONS, FLOW } from "../internal/classNames.ts"

export type { ComputationClass }

/** Describes one of Flow's computation classes, or gives `undefined` for a user's own. */
export const computation = (className: string): ComputationClass | undefined => COMPUTATIONS.get(className)

/** A resource that the pipeline's own code serves. */
export const COMPANION_RESOURCE = `${FLOW}NCompanion::TCompanionResource`
