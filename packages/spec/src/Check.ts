/** Applies YTsaurus Flow's rules to a loaded config, and reports every problem at once. */
import type { Config } from "./Config.ts"
import { Checker, type Options } from "./internal/check/Checker.ts"
import { checkDynamic } from "./internal/check/dynamic.ts"
import { checkFamily } from "./internal/check/families.ts"
import { checkFields } from "./internal/check/fields.ts"
import { checkGraph } from "./internal/check/graph.ts"
import { checkKey, checkStreamSchemas } from "./internal/check/keys.ts"
import { checkClassNames, checkIds } from "./internal/check/names.ts"
import { checkResources } from "./internal/check/resources.ts"
import { checkStates } from "./internal/check/states.ts"
import { checkLocalStreams, checkProducers } from "./internal/check/streams.ts"
import { checkTimers } from "./internal/check/timers.ts"
import { checkWriters } from "./internal/check/writers.ts"
import { byPosition } from "./internal/plan/Findings.ts"
import type { Problem } from "./Problem.ts"

export type { Options }

/** The problems, in the order of the file. A config can run if none is an error. */
export const check = (config: Config, options: Options = {}): ReadonlyArray<Problem> => {
  const checker = new Checker(config, options)
  checkFields(checker)
  checkIds(checker)
  checkClassNames(checker)
  checkStreamSchemas(checker)
  for (const computation of checker.computations) {
    checkFamily(checker, computation)
    checkKey(checker, computation)
    checkLocalStreams(checker, computation)
    checkTimers(checker, computation)
    checkStates(checker, computation)
  }
  checkProducers(checker)
  checkGraph(checker)
  checkWriters(checker)
  checkResources(checker)
  checkDynamic(checker)
  return checker.problems.toSorted(byPosition)
}
