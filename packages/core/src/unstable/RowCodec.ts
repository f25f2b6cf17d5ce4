/** Turns encoded rows into what handlers see, and back. Columns bind by name, once for each schema. */
import * as Cell from "../Cell.ts"
import * as Column from "../Column.ts"
import * as LogicalType from "../LogicalType.ts"
import * as Names from "./Names.ts"
import * as Payload from "../Payload.ts"
import * as TableSchema from "../TableSchema.ts"
import { callText } from "../internal/asIs.ts"
import { at, expected, refuse } from "../internal/failures.ts"
import { fieldText, generate } from "../internal/generate.ts"
import { formOf } from "../internal/rowForm.ts"

/** Both functions throw `IllegalArgument`, naming the column. */
export interface RowCodec<A> {
  readonly decode: (row: Cell.Row) => A
  /** Columns that the value does not have come from `base`, or else are null. */
  readonly encode: (value: A, base?: Cell.Row | null) => Cell.Row
}

/** Why rows of `schema` cannot give `columns`: one sentence for each column that is missing or of another type. */
export const mismatches = (
  columns: ReadonlyArray<TableSchema.ColumnSchema>,
  schema: TableSchema.TableSchema,
): Array<string> =>
  columns.flatMap(({ name, type }) => {
    const found = schema.columns[TableSchema.indexOf(schema, name)]
    const quoted = JSON.stringify(name)
    if (found === undefined) return [`There is no column ${quoted}. ${Names.hint(name, TableSchema.names(schema))}`]
    if (LogicalType.sameBase(found.type, type)) return []
    const [actual, wanted] = [found.type, type].map((each) => LogicalType.format(LogicalType.base(each)))
    return [`Column ${quoted} is ${actual}, but the code has it as ${wanted}.`]
  })

const positionsIn = (schema: TableSchema.TableSchema, own: TableSchema.TableSchema): Array<number> => {
  const problems = mismatches(own.columns, schema)
  if (problems.length > 0) refuse(problems.join(" "))
  return own.columns.map(({ name }) => TableSchema.indexOf(schema, name))
}

const columnPlace = (name: string): string => `Column ${JSON.stringify(name)}`

/** They bear on `encode` alone. */
export interface Options {
  /** Lets a row of nulls through even where columns are required, since for a state it means no row. */
  readonly allowAllNull?: boolean | undefined
}

const requiredCheck = (
  schema: TableSchema.TableSchema,
  options: Options | undefined,
): ((row: Cell.Row) => Cell.Row) => {
  const required = schema.columns.flatMap(({ type }, position) => (LogicalType.isNullable(type) ? [] : [position]))
  return (row) => {
    for (const position of required) {
      if (row[position] !== null || (options?.allowAllNull && Cell.isAllNull(row))) continue
      refuse(`${columnPlace(schema.columns[position].name)}: a value is required`)
    }
    return row
  }
}

const numbered = (prefix: string, values: ReadonlyArray<unknown>): Record<string, unknown> =>
  Object.fromEntries(values.map((value, index) => [prefix + index, value]))

const generateDecode = <A>(
  columns: Column.Columns,
  positions: ReadonlyArray<number>,
  optional: ReadonlySet<string> | undefined,
): ((row: Cell.Row) => A) => {
  const fields: Array<string> = []
  // From the first optional field on, the fields are added one by one, which keeps their order.
  const additions: Array<string> = []
  Object.entries(columns).forEach(([name, { decode }], index) => {
    const literal = JSON.stringify(name)
    const field = callText(decode, `decode${index}`, `row[${positions[index]}]`)
    if (optional?.has(name)) additions.push(`if ((x = ${field}) !== undefined) value[${literal}] = x;`)
    else if (additions.length > 0) additions.push(`value[${literal}] = ${field};`)
    else fields.push(fieldText(name, field))
  })
  const decoders = Object.values(columns).map((column) => column.decode)
  return generate(
    numbered("decode", decoders),
    `(row) => { let x; const value = { ${fields.join(", ")} }; ${additions.join(" ")} return value }`,
  )
}

const generateEncode = <A>(
  columns: Column.Columns,
  positions: ReadonlyArray<number>,
  width: number,
  refusesUnknown: boolean,
): ((value: A, base: Cell.Row | null | undefined) => Cell.Row) => {
  const names = Object.keys(columns)
  const cells = Array.from({ length: width }, (_, position) => {
    const index = positions.indexOf(position)
    if (index < 0) return `base ? base[${position}] : null`
    const literal = JSON.stringify(names[index])
    const inherited = names[index] in Object.prototype
    const field = `${inherited ? `!Object.hasOwn(value, ${literal}) ? undefined : ` : ""}value[${literal}]`
    return callText(columns[names[index]].encode, `encode${index}`, field)
  })
  const known = names.map((name) => `name !== ${JSON.stringify(name)}`).join(" && ") || "true"
  const encoders = Object.values(columns).map((column) => column.encode)
  const unknown = (name: string): never =>
    refuse(`There is no column ${JSON.stringify(name)}. ${Names.hint(name, names)}`)
  const checkNames = refusesUnknown ? `for (const name in value) if (${known}) unknown(name);` : ""
  return generate(
    { ...numbered("encode", encoders), unknown },
    `(value, base) => { let x; ${checkNames} return [${cells.join(", ")}] }`,
  )
}

/** For typed rows. Throws `IllegalArgument` if the schema lacks one of the columns. */
export const typed = <C extends Column.Columns>(
  given: C,
  schema: TableSchema.TableSchema,
  options?: Options,
): RowCodec<Column.Row<C>> => {
  type Row = Column.Row<C>
  const form = formOf(given)
  const columns = form?.cells ?? given
  const positions = positionsIn(schema, Column.toSchema(columns))
  const decode = generateDecode<Row>(columns, positions, form?.optional)
  const encode = generateEncode<Row>(columns, positions, schema.columns.length, form === undefined)
  const checkRequired = requiredCheck(schema, options)
  const entries = Object.entries(columns)
  const { decode: decodeWhole, encode: encodeWhole } = form ?? {}
  // After a refusal the columns are tried again one by one, to name the one at fault.
  const decodeCells = (row: Cell.Row): Row => {
    try {
      return decode(row)
    } catch (error) {
      entries.forEach(([name, column], index) => at(columnPlace(name), () => column.decode(row[positions[index]])))
      throw error
    }
  }
  return {
    decode: decodeWhole === undefined ? decodeCells : (row) => decodeWhole(decodeCells(row)) as Row,
    encode: (whole, base) => {
      if (typeof whole !== "object" || whole === null || Array.isArray(whole) || whole instanceof Map) {
        expected("a row, as an object with a field for each column", whole)
      }
      const value = encodeWhole === undefined ? whole : (encodeWhole(whole) as Row)
      let row: Cell.Row
      try {
        row = encode(value, base)
      } catch (error) {
        if (Payload.isPayload(value)) refuse("expected a row as a plain object, got a Payload")
        if (form === undefined && Object.keys(value).some((name) => !Object.hasOwn(columns, name))) throw error
        for (const [name, column] of entries) {
          const isInherited = name in Object.prototype && !Object.hasOwn(value, name)
          at(columnPlace(name), () => column.encode(isInherited ? undefined : value[name]))
        }
        throw error
      }
      return checkRequired(row)
    },
  }
}

/**
 * Makes the function that throws `IllegalArgument` for a row which the Schema behind one of `readers` refuses. It is
 * `undefined` if they take every row of `schema`. A reader whose columns do not fit the schema is skipped, since
 * that is reported as a problem of the plan.
 */
export const checker = (
  readers: Iterable<Column.Columns | undefined>,
  schema: TableSchema.TableSchema,
): ((row: Cell.Row) => void) | undefined => {
  const checks = [...new Set(readers)].flatMap((columns): Array<(row: Cell.Row) => unknown> => {
    const form = columns && formOf(columns)
    if (form === undefined || mismatches(Column.toSchema(columns!).columns, schema).length > 0) return []
    if (form.decode !== undefined) return [typed(columns!, schema).decode]
    // A config may give a column a looser type than the Schema does.
    const isLooser = (name: string, { type }: Column.Column<unknown>): boolean =>
      LogicalType.format(schema.columns[TableSchema.indexOf(schema, name)].type) !== LogicalType.format(type)
    const checked = Object.entries(form.cells).filter(
      ([name, column]) => form.checked?.has(name) || isLooser(name, column),
    )
    return checked.length === 0 ? [] : [typed(Object.fromEntries(checked), schema).decode]
  })
  return checks.length > 1 ? (row) => checks.forEach((check) => check(row)) : checks[0]
}

/** For `Payload`. A payload of another schema is taken if its columns are among these. */
const untyped = (schema: TableSchema.TableSchema, options?: Options): RowCodec<Payload.Payload> => {
  const checkRequired = requiredCheck(schema, options)
  const bindings = new WeakMap<TableSchema.TableSchema, ReadonlyArray<number>>()
  return {
    decode: (row) => Payload.fromRow(schema, row),
    encode: (payload, base) => {
      if (!Payload.isPayload(payload)) expected("a Payload", payload)
      const cells = Payload.toRow(payload)
      if (payload.schema === schema) return checkRequired(cells)
      const positions = bindings.get(payload.schema) ?? positionsIn(schema, payload.schema)
      bindings.set(payload.schema, positions)
      const row = base?.slice() ?? schema.columns.map((): Cell.Cell => null)
      positions.forEach((position, index) => (row[position] = cells[index]))
      return checkRequired(row)
    },
  }
}

/** As `typed` where there are columns. Without them, the values are `Payload`s with any of the schema's columns. */
export const make = <A = unknown>(
  columns: Column.Columns | undefined,
  schema: TableSchema.TableSchema,
  options?: Options,
): RowCodec<A> =>
  (columns === undefined
    ? untyped(schema, options)
    : typed(columns, schema, options)) as RowCodec<unknown> as RowCodec<A>

/** The quoted names of the required columns of `schema` that a writer of only `given` would leave null. */
export const unfilled = (schema: TableSchema.TableSchema, given: TableSchema.TableSchema): Array<string> =>
  schema.columns
    .filter(({ name, type }) => !LogicalType.isNullable(type) && TableSchema.indexOf(given, name) < 0)
    .map(({ name }) => JSON.stringify(name))
