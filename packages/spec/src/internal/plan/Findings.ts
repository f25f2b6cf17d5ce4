import type { Config } from "../../Config.ts"
import type * as Problem from "../../Problem.ts"
import * as Problems from "../../unstable/Problems.ts"
import { type Path, startsWith } from "../paths.ts"

/** Collects problems under one part of a config. */
export interface Findings {
  readonly error: (path: Path, message: string) => void
  readonly warning: (path: Path, message: string) => void
  readonly under: (...path: Path) => Findings
}

export const findings = (config: Config, problems: Array<Problem.Problem>, prefix: Path = []): Findings => ({
  error: (path, message) => void problems.push(Problems.error(config, [...prefix, ...path], message)),
  warning: (path, message) => void problems.push(Problems.warning(config, [...prefix, ...path], message)),
  under: (...path) => findings(config, problems, [...prefix, ...path]),
})

/** For a check whose findings are reported elsewhere, or do not apply. */
export const DISCARDED: Findings = { error: () => {}, warning: () => {}, under: () => DISCARDED }

export const isError = (problem: Problem.Problem): boolean => problem.severity === "error"

export const byPosition = (left: Problem.Problem, right: Problem.Problem): number =>
  left.line - right.line || left.column - right.column

/** Whether Flow's own rules have found a fault there already, which a second message would only repeat. */
export const repeats = (problem: Problem.Problem, known: ReadonlyArray<Problem.Problem>): boolean =>
  problem.path.length > 3 && known.some((other) => isError(other) && startsWith(other.path, problem.path))
