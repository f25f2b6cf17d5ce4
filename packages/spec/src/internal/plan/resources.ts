// Matches the spec's companion resources to the code's.
import type { Pipeline } from "@weir/core"
import { Names, type Plan } from "@weir/core/unstable"
import { Yson } from "@weir/yson"
import * as Classes from "../../unstable/Classes.ts"
import type * as Model from "../../unstable/Model.ts"
import type { Path } from "../paths.ts"
import { quote } from "../wording.ts"
import { checkParameters } from "./code.ts"
import type { Findings } from "./Findings.ts"

const CLASS_KEY = "companion_resource_class"

export const isCompanionResource = ({ spec }: Model.RunnerConfig, id: unknown): boolean =>
  spec.resources[String(id)]?.resource_class_name === Classes.COMPANION_RESOURCE

/** Those that some computation needs, each after its dependencies. */
export const planResources = (
  pipeline: Pipeline.Any,
  config: Model.RunnerConfig,
  report: Findings,
): ReadonlyArray<Plan.PlannedResource> => {
  const known = pipeline.resources.map(({ className }) => className)
  const planned: Array<Plan.PlannedResource> = []
  const seen = new Set<string>()
  const visit = (id: string): void => {
    if (seen.has(id) || !isCompanionResource(config, id)) return
    seen.add(id)
    const written = config.spec.resources[id]
    const dependencies = Object.keys(written.dependencies)
    dependencies.forEach(visit)
    const className = String(Yson.withoutAttributes(written.parameters.get(CLASS_KEY) ?? ""))
    const code = pipeline.resources[known.indexOf(className)]
    const here = report.under("spec", "resources", id)
    if (code === undefined) {
      const advice = known.length > 0 ? Names.hint(className, known) : "Add it with Pipeline.provideResource."
      return here.error(["parameters", CLASS_KEY], `The pipeline has no resource class ${quote(className)}. ${advice}`)
    }
    const parameters = new Map([...written.parameters].filter(([name]) => name !== CLASS_KEY))
    const dynamicParameters = config.dynamic_spec.resources[id]?.parameters ?? new Map()
    checkParameters(id, code.parameters, parameters, here)
    checkParameters(id, code.dynamicParameters, dynamicParameters, report.under("dynamic_spec", "resources", id))
    planned.push({ id, code, parameters: written.parameters, dynamicParameters, dependencies })
  }
  for (const computation of Object.values(config.spec.computations)) {
    Object.keys(computation.required_resource_ids).forEach(visit)
  }
  const isComplete = planned.length === seen.size
  for (const { className } of pipeline.resources.filter(
    (code) => isComplete && !planned.some((each) => each.code === code),
  )) {
    report.error(
      ["spec", "resources"],
      `The code provides the resource class ${quote(className)}, but no computation requires such a resource. Declare one with resource_class_name = ${quote(Classes.COMPANION_RESOURCE)} and parameters = {${CLASS_KEY} = ${quote(className)}}, and list it in required_resource_ids.`,
    )
  }
  return planned
}

/** Whether the setting at `path` holds companion resources, which the engine does honour. */
export const holdsOwnResources = (config: Model.RunnerConfig, path: Path): boolean => {
  const ids =
    path.length === 2 && path[1] === "resources"
      ? Object.keys(path[0] === "spec" ? config.spec.resources : config.dynamic_spec.resources)
      : path[3] === "required_resource_ids"
        ? Object.keys(config.spec.computations[path[2]].required_resource_ids)
        : []
  return ids.some((id) => isCompanionResource(config, id))
}
