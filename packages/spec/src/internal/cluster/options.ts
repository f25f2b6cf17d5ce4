import type { Computation } from "@weir/core"

/** Why a cluster cannot honour the options of a computation. Each reason goes on from "A cluster cannot run STEP: ". */
export const optionLimits = ({ order, namedTimers }: Computation.Any): Array<string> => [
  ...(order === undefined ? [] : ["Flow gives rows as they arrive, so it has no `order` option."]),
  ...(namedTimers ? ["Flow cannot move or cancel a timer, so it has no `namedTimers` option."] : []),
]
