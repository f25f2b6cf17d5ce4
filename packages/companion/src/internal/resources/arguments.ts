// Reads the YSON arguments of resource commands. All throw `IllegalArgument`.
import { Yson } from "@weir/yson"
import { at, refuse } from "../refusal.ts"
import * as Wire from "../wire/messages.ts"

/** One instance of a resource. */
export interface Reference {
  readonly resourceId: string
  readonly incarnationId: string
  /** In decimal. */
  readonly configurationGeneration: string
}

export interface Init {
  readonly className: string
  readonly spec: Yson.Dictionary
  readonly dynamicSpec: Yson.Dictionary
  readonly parameters: Yson.Dictionary
  readonly dynamicParameters: Yson.Dictionary
  readonly incarnationId: string
  readonly incarnationGeneration: bigint
  readonly configurationGeneration: bigint
  readonly dependencies: ReadonlyArray<Reference>
}

const fieldOf = (map: Yson.Dictionary, name: string): Yson.Bare => Yson.withoutAttributes(map.get(name) ?? null)

const asMap = (what: string, value: Yson.Value): Yson.Dictionary => {
  const bare = Yson.withoutAttributes(value) ?? new Map()
  return Yson.isMap(bare) ? bare : refuse(`${what} is not a map`)
}

const mapIn = (map: Yson.Dictionary, name: string): Yson.Dictionary => asMap(name, fieldOf(map, name))

const textIn = (map: Yson.Dictionary, name: string): string => {
  const value = fieldOf(map, name)
  return typeof value === "string" ? value : refuse(`${name} is missing, or is not a string`)
}

const numberIn = (map: Yson.Dictionary, name: string): bigint => {
  const value = fieldOf(map, name) ?? 0n
  return value instanceof Yson.Uint64
    ? value.value
    : typeof value === "bigint"
      ? value
      : refuse(`${name} is not an integer`)
}

const parse = (bytes: Buffer): Yson.Dictionary =>
  asMap(
    "the argument",
    at("the argument", () => Yson.parseUnsafe(bytes)),
  )

const readReference = (value: Yson.Value): Reference => {
  const map = asMap("a dependency", value)
  return {
    resourceId: textIn(map, "resource_id"),
    incarnationId: textIn(map, "incarnation_id"),
    configurationGeneration: String(numberIn(map, "configuration_generation")),
  }
}

export const referenceOf = (given: Wire.ResourceReference): Reference => ({
  resourceId: given.resourceId,
  incarnationId: Wire.guidText(given.incarnationId),
  configurationGeneration: String(Wire.toNumber(given.configurationGeneration)),
})

export const readInit = (bytes: Buffer): Init => {
  const argument = parse(bytes)
  const [spec, dynamicSpec] = [mapIn(argument, "spec"), mapIn(argument, "dynamic_spec")]
  const parameters = mapIn(spec, "parameters")
  const dependencies = fieldOf(argument, "dependencies") ?? []
  return {
    className: textIn(parameters, "companion_resource_class"),
    spec,
    dynamicSpec,
    parameters,
    dynamicParameters: mapIn(dynamicSpec, "parameters"),
    incarnationId: textIn(argument, "incarnation_id"),
    incarnationGeneration: numberIn(argument, "incarnation_generation"),
    configurationGeneration: numberIn(argument, "configuration_generation"),
    dependencies: Yson.isList(dependencies) ? dependencies.map(readReference) : refuse("dependencies is not a list"),
  }
}

/** Gives the id of the incarnation. */
export const readUnload = (bytes: Buffer): string => textIn(parse(bytes), "incarnation_id")
