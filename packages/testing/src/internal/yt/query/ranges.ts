// Finds the key ranges that can hold a query's rows. They may hold others too: each row is still tested.
import type { Yson } from "@weir/yson"
import { isBadInput } from "../errors.ts"
import type { DynamicTable } from "../tables/DynamicTable.ts"
import { type Bound, compareBounds, type Range, type Values } from "../values.ts"
import type { Filter } from "./conditions.ts"
import type { Operator } from "./parse.ts"

/** A comparison of columns with constants. */
interface Constraint {
  readonly columns: ReadonlyArray<number>
  readonly operator: Operator
  readonly values: Values
}

const MAX_RANGES = 100_000

const MIRRORED: Readonly<Record<Operator, Operator>> = {
  "=": "=",
  "!=": "!=",
  "<": ">",
  "<=": ">=",
  ">": "<",
  ">=": "<=",
}

/** A matching row meets all the constraints of at least one alternative. */
const alternatives = (filter: Filter): Array<Array<Constraint>> => {
  if (filter.kind === "not") return [[]]
  if (filter.kind === "compare") {
    const isMirrored = "value" in filter.left[0]
    const [left, right] = isMirrored ? [filter.right, filter.left] : [filter.left, filter.right]
    const columns = left.flatMap((term) => ("index" in term ? [term.index] : []))
    const values = right.flatMap((term) => ("value" in term ? [term.value] : []))
    if (columns.length < left.length || values.length < right.length) return [[]]
    return [[{ columns, values, operator: isMirrored ? MIRRORED[filter.operator] : filter.operator }]]
  }
  if (filter.kind === "or") return filter.parts.flatMap(alternatives)
  return filter.parts
    .map(alternatives)
    .reduce(
      (all, next) =>
        all.length * next.length > MAX_RANGES ? all : all.flatMap((left) => next.map((right) => [...left, ...right])),
      [[]],
    )
}

/** Adds each computed column whose arguments are all fixed. */
const addComputed = (table: DynamicTable, fixed: Map<number, Yson.Value>): void => {
  const keys = table.columns.slice(0, table.keyCount)
  keys.forEach(({ expression }, index) => {
    if (expression === undefined || fixed.has(index)) return
    const words = new Set(expression.match(/(?<=\[)[^\]]+|\w+/g))
    if (keys.some(({ name }, argument) => words.has(name) && !fixed.has(argument))) return
    try {
      fixed.set(index, table.schema.computeKey!(keys.map((_, at) => fixed.get(at) ?? null))[index])
    } catch (error) {
      // A constant that the column cannot hold just gives no range.
      if (!isBadInput(error)) throw error
    }
  })
}

const rangeOf = (table: DynamicTable, constraints: ReadonlyArray<Constraint>): Range => {
  const fixed = new Map<number, Yson.Value>()
  for (const { columns, operator, values } of constraints) {
    if (operator === "=") columns.forEach((column, index) => fixed.set(column, values[index]))
  }
  addComputed(table, fixed)
  const prefix: Array<Yson.Value> = []
  while (prefix.length < table.keyCount && fixed.has(prefix.length)) prefix.push(fixed.get(prefix.length)!)
  let lower: Bound = { prefix, after: false }
  let upper: Bound = { prefix, after: true }
  for (const { columns, operator, values } of constraints) {
    const [first] = columns
    if (operator === "=" || operator === "!=" || first > prefix.length || first >= table.keyCount) continue
    const stray = columns.findIndex((column, index) => column !== first + index || column >= table.keyCount)
    const isLower = operator.startsWith(">")
    // If the key covers only a prefix of the tuple, rows equal to that prefix may match.
    const inclusive = operator.endsWith("=") || stray >= 0
    const bound = {
      prefix: [...prefix.slice(0, first), ...(stray < 0 ? values : values.slice(0, stray))],
      after: isLower !== inclusive,
    }
    if (isLower && compareBounds(bound, lower) > 0) lower = bound
    if (!isLower && compareBounds(bound, upper) < 0) upper = bound
  }
  return { lower, upper }
}

/** In order, and without overlaps. */
export const rangesOf = (table: DynamicTable, filter: Filter): Array<Range> => {
  const ranges = alternatives(filter).map((constraints) => rangeOf(table, constraints))
  const merged: Array<Range> = []
  for (const range of ranges.sort((left, right) => compareBounds(left.lower, right.lower))) {
    const last = merged.at(-1)
    if (last === undefined || compareBounds(last.upper, range.lower) < 0) merged.push(range)
    else if (compareBounds(last.upper, range.upper) < 0) merged[merged.length - 1] = { ...last, upper: range.upper }
  }
  return merged
}
