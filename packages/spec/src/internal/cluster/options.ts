import type { Computation } from "@weir/core"

/** Why a cluster cannot honour the options of a computation. Each reason goes on from "A cluster cannot run STEP: ". */
export const optionLimits = ({ order, namedTimers, notOnFlow }: Computation.Any): Array<string> =>
  [
    // A built-in operator's `order` is not the user's option, so the operator gives its own reason.
    notOnFlow === undefined
      ? order !== undefined && "Flow gives rows as they arrive, so it has no `order` option."
      : `${notOnFlow}.`,
    namedTimers === true && "Flow cannot move or cancel a timer, so it has no `namedTimers` option.",
  ].filter((reason) => reason !== false)
