import type { LogicalType } from "@weir/core"
import { Yson } from "@weir/yson"
import { fail, notModelled, quote } from "../errors.ts"
import { findColumn } from "../tables/rows.ts"
import type { Column } from "../tables/Schema.ts"
import { convertInteger } from "../tables/valueChecks.ts"
import { compare, integerOf, show, type Values } from "../values.ts"
import type { Condition, Operand, Operator } from "./parse.ts"

/** A column's position, or a constant of the type of what it is compared with. */
type Term = { readonly index: number } | { readonly value: Yson.Value }

export type Filter = Condition<ReadonlyArray<Term>>

const wireOf = (value: Yson.Value): string => {
  if (value instanceof Yson.Uint64) return "uint64"
  return typeof value === "bigint" ? "int64" : typeof value === "number" ? "double" : typeof value
}

const coerce = (wire: LogicalType.WireType, value: Yson.Value): Yson.Value => {
  const integer = integerOf(value)
  return wire === "double" && integer !== undefined ? Number(integer) : convertInteger(wire, value)
}

const bindOperand = (columns: ReadonlyArray<Column>, operand: Operand, other: Operand): Term => {
  const against = "column" in other ? columns[findColumn(columns, other.column)] : undefined
  if ("column" in operand) {
    const index = findColumn(columns, operand.column)
    if (against === undefined || against.wire === columns[index].wire) return { index }
    return fail(`Type mismatch: the query compares columns ${quote(operand.column)} and ${quote(against.name)}`)
  }
  if (against === undefined || against.wire === "any" || operand.value === null) return operand
  if (against.wire === "composite") notModelled(`comparing the composite column ${quote(against.name)}`)
  const value = coerce(against.wire, operand.value)
  if (wireOf(value) === against.wire) return { value }
  return fail(`Type mismatch: the query compares ${against.wire} column ${quote(against.name)} with ${show(value)}`)
}

export const bind = (columns: ReadonlyArray<Column>, condition: Condition): Filter => {
  if (condition.kind === "not") return { kind: "not", part: bind(columns, condition.part) }
  if (condition.kind !== "compare") {
    return { kind: condition.kind, parts: condition.parts.map((part) => bind(columns, part)) }
  }
  const { left, right } = condition
  return {
    ...condition,
    left: left.map((operand, index) => bindOperand(columns, operand, right[index])),
    right: right.map((operand, index) => bindOperand(columns, operand, left[index])),
  }
}

const COMPARISONS: Readonly<Record<Operator, (order: number) => boolean>> = {
  "=": (order) => order === 0,
  "!=": (order) => order !== 0,
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
}

const valueOf = (term: Term, row: Values): Yson.Value => ("index" in term ? row[term.index] : term.value)

export const matches = (filter: Filter, row: Values): boolean => {
  switch (filter.kind) {
    case "and":
      return filter.parts.every((part) => matches(part, row))
    case "or":
      return filter.parts.some((part) => matches(part, row))
    case "not":
      return !matches(filter.part, row)
    case "compare": {
      let order = 0
      for (let index = 0; order === 0 && index < filter.left.length; index++) {
        order = compare(valueOf(filter.left[index], row), valueOf(filter.right[index], row))
      }
      return COMPARISONS[filter.operator](order)
    }
  }
}
