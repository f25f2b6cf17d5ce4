import type { Config } from "../../Config.ts"
import * as Problem from "../../Problem.ts"

export type Path = Problem.Problem["path"]

/** Collects problems under one part of a config. */
export interface Findings {
  readonly error: (path: Path, message: string) => void
  readonly warning: (path: Path, message: string) => void
  readonly under: (...path: Path) => Findings
}

export const findings = (config: Config, problems: Array<Problem.Problem>, prefix: Path = []): Findings => ({
  error: (path, message) => void problems.push(Problem.error(config, [...prefix, ...path], message)),
  warning: (path, message) => void problems.push(Problem.warning(config, [...prefix, ...path], message)),
  under: (...path) => findings(config, problems, [...prefix, ...path]),
})

export const startsWith = (path: Path, prefix: Path): boolean => prefix.every((part, index) => path[index] === part)
