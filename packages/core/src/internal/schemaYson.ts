// Table schemas to and from YSON, where a type may be spelt in two ways.
import { Yson } from "@weir/yson"
import * as Result from "effect/Result"
import * as LogicalType from "../LogicalType.ts"
import { attempt, describe, expected, refuse } from "./failures.ts"
import type { ColumnSchema, TableSchema } from "./schemaModel.ts"

/** What is wrong with a schema, and the path to it: a column's index, then a field. */
export interface Problem {
  readonly path: ReadonlyArray<string | number>
  readonly message: string
}

const readFlag = (value: Yson.Bare): boolean => {
  const plain = value instanceof Yson.Uint64 ? value.value : value
  if (plain === true || plain === "true" || plain === 1n) return true
  if (plain === false || plain === "false" || plain === 0n) return false
  return expected("%true or %false", value)
}

const readText = (value: Yson.Bare): string => (typeof value === "string" ? value : expected("a string", value))

const readSortOrder = (value: Yson.Bare): "ascending" | "descending" =>
  value === "ascending" || value === "descending" ? value : expected('"ascending" or "descending"', value)

/** The `type` that YTsaurus shows beside a `type_v3`. */
const legacyName = (type: LogicalType.LogicalType): LogicalType.SimpleName => {
  const bare = LogicalType.base(type)
  return bare.kind === "simple" ? bare.name : bare.kind === "decimal" ? "string" : "any"
}

const combineTypes = (
  legacy: LogicalType.LogicalType | undefined,
  required: boolean | undefined,
  v3: LogicalType.LogicalType | undefined,
): LogicalType.LogicalType => {
  const type =
    v3 ??
    (legacy === undefined
      ? refuse('it needs "type" or "type_v3"')
      : required === true || LogicalType.isNullable(legacy)
        ? legacy
        : LogicalType.optional(legacy))
  if (legacy !== undefined && legacyName(legacy) !== legacyName(type)) {
    refuse(`"type" is ${LogicalType.format(legacy)}, but "type_v3" is ${LogicalType.format(type)}`)
  }
  if (required === LogicalType.isNullable(type)) {
    refuse(`"required" is ${required}, but the type is ${LogicalType.format(type)}`)
  }
  if (LogicalType.wireType(type) === "any" && !LogicalType.isNullable(type)) refuse("an any column cannot be required")
  return type
}

type FieldReader = <A>(name: string, read: (value: Yson.Bare) => A) => A | undefined

const fieldReader =
  (map: Yson.Dictionary, report: (field: string, message: string) => void): FieldReader =>
  (name, read) => {
    const value = Yson.withoutAttributes(map.get(name) ?? null)
    if (value === null) return undefined
    const result = attempt(() => read(value))
    if (Result.isSuccess(result)) return result.success
    report(name, `"${name}": ${result.failure.message}`)
    return undefined
  }

const readColumn = (node: Yson.Bare, index: number, problems: Array<Problem>): ColumnSchema | undefined => {
  const name = Yson.isMap(node) ? Yson.withoutAttributes(node.get("name") ?? null) : null
  if (!Yson.isMap(node) || typeof name !== "string" || name === "") {
    problems.push({ path: [index], message: `Column ${index + 1} must be a map with a "name" that is not empty` })
    return undefined
  }
  const problemsBefore = problems.length
  const label = `Column ${JSON.stringify(name)}`
  const field = fieldReader(node, (key, message) =>
    problems.push({ path: [index, key], message: `${label}: ${message}` }),
  )
  const legacy = field("type", (value) => LogicalType.fromYson(readText(value)))
  const required = field("required", readFlag)
  const v3 = field("type_v3", LogicalType.fromYson)
  const expression = field("expression", readText)
  const sortOrder = field("sort_order", readSortOrder)
  if (problems.length > problemsBefore) return undefined
  const type = attempt(() => combineTypes(legacy, required, v3))
  if (Result.isFailure(type)) {
    problems.push({ path: [index], message: `${label}: ${type.failure.message}` })
    return undefined
  }
  return { name, type: type.success, ...(expression && { expression }), ...(sortOrder && { sortOrder }) }
}

export const readSchema = (value: Yson.Value): Result.Result<TableSchema, ReadonlyArray<Problem>> => {
  const list = Yson.withoutAttributes(value)
  if (!Yson.isList(list)) {
    return Result.fail([{ path: [], message: `A schema is a list of columns, not ${describe(list)}` }])
  }
  const problems: Array<Problem> = []
  const columns: Array<ColumnSchema> = []
  list.forEach((node, index) => {
    const column = readColumn(Yson.withoutAttributes(node), index, problems)
    if (column === undefined) return
    const label = `Column ${JSON.stringify(column.name)}`
    if (columns.some((other) => other.name === column.name)) {
      problems.push({ path: [index, "name"], message: `${label} occurs twice` })
    }
    if (column.sortOrder !== undefined && columns.some((other) => other.sortOrder === undefined)) {
      problems.push({ path: [index, "sort_order"], message: `${label} is sorted, but follows one that is not` })
    }
    columns.push(column)
  })
  const attributes = value instanceof Yson.Attributed ? value.attributes : new Map()
  const attribute = fieldReader(attributes, (_, message) => problems.push({ path: [], message }))
  const strict = attribute("strict", readFlag) ?? true
  const uniqueKeys = attribute("unique_keys", readFlag) ?? false
  return problems.length > 0 ? Result.fail(problems) : Result.succeed({ columns, strict, uniqueKeys })
}

const columnToYson = ({ name, type, expression, sortOrder }: ColumnSchema): Yson.Dictionary => {
  const node = new Map<string, Yson.Value>([
    ["name", name],
    ["type", legacyName(type)],
    ["required", !LogicalType.isNullable(type)],
    ["type_v3", LogicalType.toYson(type)],
  ])
  if (expression !== undefined) node.set("expression", expression)
  if (sortOrder !== undefined) node.set("sort_order", sortOrder)
  return node
}

export const writeSchema = (schema: TableSchema): Yson.Value =>
  new Yson.Attributed(
    new Map([
      ["strict", schema.strict],
      ["unique_keys", schema.uniqueKeys],
    ]),
    schema.columns.map(columnToYson),
  )
