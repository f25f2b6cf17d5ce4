// What the stateful operators share: their key, their table, and their place in the graph.
import * as Column from "../../Column.ts"
import type * as Computation from "../../Computation.ts"
import * as LogicalType from "../../LogicalType.ts"
import * as TaggedTypes from "../../unstable/TaggedTypes.ts"
import { expected, refuse } from "../failures.ts"
import { KeyedRows, type KeyField } from "../operators/KeyedRows.ts"
import { type Emit, type Operator, toComputation } from "../operators/Operator.ts"
import { nullableOf } from "../rows/rowTypes.ts"
import { leastTiming, type Node, requireColumns, type StepNode, type Wiring } from "./graph.ts"

export interface TableOption {
  /** The path of the step's table, by default `//PIPELINE/ID`. Its further tables have a suffix. */
  readonly table?: string | undefined
}

/** A stream with no key has one state for all its rows. */
const NO_KEY: ReadonlyArray<KeyField> = [{ name: "all_rows", path: [], column: Column.Int8.required }]

export const requireKey = ({ key }: Node): ReadonlyArray<KeyField> =>
  key ?? refuse("it needs a key. Put keyBy before it")

/** A time or a decimal is stored as text in one spelling, so it would seldom equal a string that means the same. */
const typeName = ({ column: { type } }: KeyField): string =>
  TaggedTypes.tagOf(type) ?? LogicalType.format(LogicalType.base(type))

/** The step's key has the names of the first parent's, and admits null where any parent's does. */
const keyColumnsOf = ([first, ...others]: ReadonlyArray<ReadonlyArray<KeyField>>): Column.Columns => {
  const format = (key: ReadonlyArray<KeyField>): string =>
    `(${key.map((field) => `${field.name}: ${typeName(field)}`).join(", ")})`
  for (const other of others) {
    const fits = (field: KeyField, index: number): boolean =>
      LogicalType.sameBase(field.column.type, first[index].column.type) &&
      TaggedTypes.tagOf(field.column.type) === TaggedTypes.tagOf(first[index].column.type)
    if (other.length === first.length && other.every(fits)) continue
    refuse(`its streams need keys of the same types, but have ${format(first)} and ${format(other)}`)
  }
  return Object.fromEntries(
    first.map(({ name, column }, index) => [
      name,
      others.every((other) => other[index].column.isRequired) ? column : nullableOf(column),
    ]),
  )
}

/** The parts of a step that follow from its parents. */
export const keyedBy = (
  nodes: ReadonlyArray<Node>,
  keys: ReadonlyArray<ReadonlyArray<KeyField>> = nodes.map(({ key }) => key ?? NO_KEY),
): Pick<StepNode, "kind" | "parents" | "keyColumns" | "timing" | "key"> => {
  const keyColumns = keyColumnsOf(keys)
  const parents = nodes.map((node, index) => ({
    node,
    key: keys[index],
    rows: new KeyedRows(requireColumns(node), keys[index], Object.keys(keyColumns)),
  }))
  return { kind: "step", parents, keyColumns, timing: leastTiming(nodes), key: undefined }
}

export const checkTable = (table: unknown): void => {
  if (table !== undefined && typeof table !== "string") expected("a path in `table`", table)
}

const NOWHERE: Emit = () => undefined

/** The `build` of a built-in operator, whose states are all named after the step. */
export const building =
  (id: string, { table }: TableOption, make: (emit: Emit, wiring: Wiring) => Operator) =>
  (wiring: Wiring): Computation.Any => {
    checkTable(table)
    const operator = make(wiring.emit ?? NOWHERE, wiring)
    const paths = operator.states.map(({ name }) => [name, table && table + name.slice(`/${id}`.length)] as const)
    return toComputation(operator, { ...wiring.placement, tables: Object.fromEntries(paths) })
  }
