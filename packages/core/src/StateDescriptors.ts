/** A state is described once, by a constant that carries its name, its kind and the type of its value. */
import * as Column from "./Column.ts"
import * as Names from "./Names.ts"
import type { Payload } from "./Payload.ts"
import type { TableSchema } from "./TableSchema.ts"
import { at, refuse } from "./internal/failures.ts"

declare const ValueType: unique symbol

/** A row of a table that the user owns, and that this computation alone writes. */
export interface External<out Name extends string = string, out A = unknown> {
  readonly kind: "external"
  readonly name: Name
  /** Unset where the value is a `Payload`. */
  readonly columns: Column.Columns | undefined
  /** The value columns that the code knows of. The table may have more. */
  readonly schema: TableSchema | undefined
  readonly [ValueType]?: { readonly value: A }
}

export type Any = External

export type Value<D> = D extends { readonly [ValueType]?: { readonly value: infer A } } ? A : never

/** `Name` if it can name an external state. A name that is only known at run time is checked then. */
export type ExternalName<Name extends string> = string extends Name
  ? Name
  : Name extends `${string}//${string}` | `${string}/`
    ? 'A state name must not end with "/" or contain "//"'
    : Name extends `/${string}`
      ? Name
      : `/${Name}`

/** A state's row can be absent, so none of its columns is required. */
export type StateColumns = Readonly<Record<string, Column.Column<unknown, false>>>

const checkExternalName = (name: string): string => {
  const problem = typeof name === "string" ? Names.externalStateProblem(name) : "must be a string"
  return problem === undefined ? name : refuse(`The state name ${JSON.stringify(name)} ${problem}`)
}

const valueSchema = (name: string, columns: StateColumns): TableSchema =>
  at(`State ${JSON.stringify(name)}`, () => {
    const schema = Column.toSchema(columns)
    if (schema.columns.length === 0) refuse("it needs at least one column")
    for (const [column, { isRequired }] of Object.entries(columns)) {
      if (isRequired) refuse(`column "${column}" cannot be required, as the row may be absent; try .withDefault(…)`)
    }
    return schema
  })

/**
 * External state, declared in the spec under `external_state_managers`. With `columns` its value is a typed row, and
 * without them a `Payload` of the table's value columns. Throws `IllegalArgument` for a bad name.
 */
export function external<const Name extends string>(
  name: Name extends ExternalName<Name> ? Name : NoInfer<ExternalName<Name>>,
): External<Name, Payload>
export function external<const Name extends string, C extends StateColumns>(
  name: Name extends ExternalName<Name> ? Name : NoInfer<ExternalName<Name>>,
  columns: C,
): External<Name, Column.Row<C>>
export function external(name: string, columns?: StateColumns): External {
  return { kind: "external", name: checkExternalName(name), columns, schema: columns && valueSchema(name, columns) }
}
