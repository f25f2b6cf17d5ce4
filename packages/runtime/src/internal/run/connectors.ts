// Makes the sources and sinks that the spec declares by class.
import type { TableSchema } from "@weir/core"
import { type Plan, Problem } from "@weir/spec"
import { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import type * as Connector from "../../Connector.ts"
import type * as Store from "../../Store.ts"

export interface Site {
  readonly pipeline: string
  readonly plan: Plan.Plan
  readonly store: Store.Service
  /** Takes errors, and warnings of what is not honoured. */
  readonly problems: Array<Problem.Problem>
  /** Takes the ids of the resources that connectors use. */
  readonly resources: Set<string>
}

export interface Entry {
  readonly step: Plan.Step
  readonly section: "source_streams" | "sinks"
  /** Its name in that section. */
  readonly name: string
  readonly id: string
  readonly schema: TableSchema.TableSchema
  /** How to run without it. */
  readonly alternative: string
}

export const pathOf = ({ step, section, name }: Entry): Problem.Problem["path"] => [
  "spec",
  "computations",
  step.id,
  section,
  name,
]

const findResource = (
  { config }: Plan.Plan,
  step: Plan.Step,
  { name, className }: NonNullable<Connector.Class<unknown>["resource"]>,
): string | undefined => {
  const required = step.spec.required_resource_ids
  const ids = Object.keys(required).filter((id) => config.value.spec.resources[id]?.resource_class_name === className)
  return ids.length === 1 ? ids[0] : ids.find((id) => (required[id].alias ?? id) === name)
}

/** Gives nothing if it has reported an error. */
export const connect = <A>(site: Site, entry: Entry, known: Connector.Class<A>): Effect.Effect<A | undefined> => {
  const { pipeline, plan, store, problems } = site
  const { step, section, name, id, schema } = entry
  const { parameters } = step.spec[section][name]
  const dynamicParameters: Yson.Dictionary = step.dynamic[section][name]?.parameters ?? new Map()
  const path = pathOf(entry)
  const dynamicPath = ["dynamic_spec", ...path.slice(1)]
  const isGiven = (parameter: string): boolean => Yson.withoutAttributes(parameters.get(parameter) ?? null) !== null
  const missing = known.required.filter((parameter) => !isGiven(parameter))
  if (missing.length > 0) {
    const message = `"${name}" needs ${missing.join(" and ")} in its parameters. ${entry.alternative}`
    problems.push(Problem.error(plan.config, path, message))
    return Effect.undefined
  }
  for (const parameter of parameters.keys()) {
    if (!isGiven(parameter) || known.required.includes(parameter) || known.optional.includes(parameter)) continue
    const message = `Weir's engine does not honour ${JSON.stringify(parameter)}.`
    problems.push(Problem.warning(plan.config, [...path, "parameters", parameter], message))
  }
  for (const parameter of dynamicParameters.keys()) {
    if (known.dynamic?.includes(parameter)) continue
    const message = `Weir's engine does not honour ${JSON.stringify(parameter)}.`
    problems.push(Problem.warning(plan.config, [...dynamicPath, "parameters", parameter], message))
  }
  const resourceId = known.resource && findResource(plan, step, known.resource)
  if (known.resource !== undefined && resourceId === undefined) {
    const message =
      `"${name}" needs a resource "${known.resource.name}" of the class ${known.resource.className}, ` +
      `in "resources" and in the "required_resource_ids" of "${step.id}".`
    problems.push(Problem.error(plan.config, path, message))
    return Effect.undefined
  }
  const resource = resourceId === undefined ? undefined : plan.config.value.spec.resources[resourceId].parameters
  if (resourceId !== undefined) site.resources.add(resourceId)
  return Effect.catch(known.make({ pipeline, id, parameters, dynamicParameters, resource, schema, store }), (error) => {
    const isDynamic = dynamicParameters.has(error.parameter) && !parameters.has(error.parameter)
    const isResource = error.inResource && resourceId !== undefined
    const owner = isResource ? ["spec", "resources", resourceId] : isDynamic ? dynamicPath : path
    problems.push(Problem.error(plan.config, [...owner, "parameters", error.parameter], error.message))
    return Effect.undefined
  })
}
