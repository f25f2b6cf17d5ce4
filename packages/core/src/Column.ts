/**
 * Typed columns, from which streams, keys and states are described. As in YTsaurus, a column may hold null unless it
 * is `.required`.
 */
import { ByteString, Yson as YsonValue } from "@weir/yson"
import * as Instant from "effect/DateTime"
import * as Cell from "./Cell.ts"
import * as LogicalType from "./LogicalType.ts"
import * as TableSchema from "./TableSchema.ts"
import * as Time from "./UnixTime.ts"
import * as Names from "./unstable/Names.ts"
import * as TaggedTypes from "./unstable/TaggedTypes.ts"
import { markAsIs, type Test, TESTS } from "./internal/asIs.ts"
import { at, expected, refuse, rethrowAt } from "./internal/failures.ts"
import { formatMillis, parseAnyMillis } from "./internal/isoTime.ts"
import { markReader, type Nested, nested } from "./internal/nestedCells.ts"
import { fieldsOfRow, formOf, withFields } from "./internal/rowForm.ts"
import { needsBigint } from "./internal/scalars.ts"
import { checkValueSize } from "./internal/sizes.ts"

/** A YTsaurus type, with the way between its cells and the `A` that handlers see. */
export interface Column<out A, out Required extends boolean = boolean> {
  readonly type: LogicalType.LogicalType
  readonly isRequired: Required
  /** Throws `IllegalArgument` if the cell cannot be an `A`. */
  readonly decode: (cell: Cell.Cell) => A
  /** Throws `IllegalArgument` unless the value is an `A`. */
  readonly encode: (value: unknown) => Cell.Cell
}

/** What every column is at first. Writing `undefined` stores null. */
export interface Nullable<A> extends Column<A | null, false> {
  /** The same column, refusing null. */
  readonly required: Column<A, true>
  /** The same column, which reads null as `value`. */
  readonly withDefault: (value: A) => Column<A, false>
}

/** The value that a handler gets from column `C`. */
export type Type<C> = C extends Column<infer A> ? A : never

/** By name, in the order of the schema. */
export type Columns = Readonly<Record<string, Column<unknown>>>

/** A plain object with one read-only field for each column. */
export type Row<C extends Columns> = { readonly [Name in keyof C]: Type<C[Name]> } & {}

const nullable = <A>(
  base: LogicalType.LogicalType,
  read: (cell: Cell.Cell) => A,
  write: (value: unknown) => Cell.Cell = Cell.fromValue(base),
): Nullable<A> => {
  const type = LogicalType.optional(base)
  const encode = (value: unknown): Cell.Cell => (value === null || value === undefined ? null : write(value))
  const missing = (): never => refuse("a value is required")
  return {
    type,
    isRequired: false,
    decode: (cell) => (cell === null ? null : read(cell)),
    encode,
    required: {
      type: base,
      isRequired: true,
      decode: (cell) => (cell === null ? missing() : read(cell)),
      encode: (value) => (value === null || value === undefined ? missing() : write(value)),
    },
    withDefault: (value) => {
      // Kept as a cell, so that each reader gets a copy of its own.
      const fallback = at("The default", () => write(value))
      return { type, isRequired: false, decode: (cell) => read(cell ?? fallback), encode }
    },
  }
}

const inEachForm = <A>(column: Nullable<A>, mark: <C extends Column<unknown>>(form: C) => C): Nullable<A> => ({
  ...mark(column),
  required: mark(column.required),
  withDefault: (value) => mark(column.withDefault(value)),
})

/** The same column, known to take and give values that pass `test` as they are. */
const withAsIs = <A>(test: Test, column: Nullable<A>): Nullable<A> => inEachForm(column, (form) => markAsIs(test, form))

const plain = <A>(name: LogicalType.SimpleName): Nullable<A> => nullable(LogicalType.simple(name), (cell) => cell as A)

const big = (name: LogicalType.SimpleName): Nullable<bigint> =>
  nullable(LogicalType.simple(name), (cell) => BigInt(cell as number | bigint))

const exactNumber = (name: LogicalType.SimpleName): Nullable<number> => {
  const exact = (cell: Cell.Cell): number =>
    typeof cell === "number" ? cell : refuse(`${cell} is too large for a number; use a bigint column`)
  const check = Cell.fromValue(LogicalType.simple(name))
  return nullable(LogicalType.simple(name), exact, (value) => exact(check(value)))
}

/** From -128 to 127. */
export const Int8: Nullable<number> = plain("int8")
/** From -32,768 to 32,767. */
export const Int16: Nullable<number> = plain("int16")
/** From -2^31 to 2^31 - 1. */
export const Int32: Nullable<number> = plain("int32")
/** From -2^63 to 2^63 - 1, as a `bigint`. `Int64Number` is quicker where values are small. */
export const Int64: Nullable<bigint> = big("int64")
/** From 0 to 255. */
export const Uint8: Nullable<number> = plain("uint8")
/** From 0 to 65,535. */
export const Uint16: Nullable<number> = plain("uint16")
/** From 0 to 2^32 - 1. */
export const Uint32: Nullable<number> = plain("uint32")
/** From 0 to 2^64 - 1, as a `bigint`. `Uint64Number` is quicker where values are small. */
export const Uint64: Nullable<bigint> = big("uint64")

/** An int64 as a `number`. A value past 2^53 is refused, never rounded. */
export const Int64Number: Nullable<number> = withAsIs(TESTS.int64, exactNumber("int64"))
/** A uint64 as a `number`. A value past 2^53 is refused, never rounded. */
export const Uint64Number: Nullable<number> = withAsIs(TESTS.uint64, exactNumber("uint64"))

const readTime = Time.make as (value: unknown) => Time.UnixTime

/** A uint64 of whole Unix seconds. Milliseconds and finer units are refused. */
export const UnixTime: Nullable<Time.UnixTime> = withAsIs(
  TESTS.time,
  nullable(LogicalType.simple("uint64"), readTime, readTime),
)

/** Rounded to 32 bits as it is written. A finite number that is too large for that is refused. */
export const Float: Nullable<number> = plain("float")
/** Any `number`, NaN and the infinities included. */
export const Double: Nullable<number> = withAsIs(TESTS.double, plain("double"))
/** Only `true` and `false`: 0 and 1 are refused. */
export const Boolean: Nullable<boolean> = withAsIs(TESTS.boolean, plain("boolean"))

/** A string of any bytes. Those that are not UTF-8 are kept, as `ByteString` describes. */
export const String: Nullable<string> = withAsIs(TESTS.string, plain("string"))
/** A `string` column as bytes. */
export const Bytes: Nullable<Uint8Array> = nullable(
  LogicalType.simple("string"),
  (cell): Uint8Array => new Uint8Array(ByteString.toBytes(cell as string)),
)
/** As `String`, but bytes that are not UTF-8 are refused. */
export const Utf8: Nullable<string> = withAsIs(TESTS.string, plain("utf8"))
/** The text of a JSON value. */
export const Json: Nullable<string> = plain("json")
/** Text such as `123e4567-e89b-12d3-a456-426614174000`. It is read back in lower case. */
export const Uuid: Nullable<string> = plain("uuid")

/** An exact decimal as text, such as `"12.50"`. */
export const Decimal = (precision: number, scale: number): Nullable<string> =>
  nullable(LogicalType.decimal(precision, scale), (cell) => cell as string)

/** An instant from the year 0 to 9999, stored as ISO 8601 text such as `2024-02-01T09:30:00.000Z`. */
export const DateTime: Nullable<Instant.Utc> = nullable(
  TaggedTypes.dateTime,
  (cell) => Instant.makeUnsafe(parseAnyMillis(cell as string)),
  (value) => (Instant.isDateTime(value) ? formatMillis(value.epochMilliseconds) : expected("a DateTime", value)),
)

/** Days since 1970. */
export const Date: Nullable<number> = plain("date")
/** Seconds since 1970. */
export const Datetime: Nullable<number> = plain("datetime")
/** Microseconds since 1970. */
export const Timestamp: Nullable<number> = plain("timestamp")
/** Microseconds. */
export const Interval: Nullable<number> = plain("interval")

const ysonOf = (type: LogicalType.LogicalType): Nullable<YsonValue.Value> => nullable(type, Cell.toYson(type))

/** An `any` column. */
export const Yson: Omit<Nullable<YsonValue.Value>, "required"> = ysonOf(LogicalType.simple("any"))

/**
 * A column of any type. An integer that can pass 2^53 is a `bigint`, and an `any` or composite value is a YSON value.
 */
export const of = (type: LogicalType.LogicalType): Column<unknown> => {
  const base = LogicalType.base(type)
  const wire = LogicalType.wireType(type)
  const column =
    wire === "any" || wire === "composite"
      ? ysonOf(base)
      : base.kind === "simple" && needsBigint(base.name)
        ? big(base.name)
        : nullable(base, (cell) => cell, Cell.fromValue(type))
  return { ...(LogicalType.isNullable(type) ? column : column.required), type }
}

const composite = <A>(type: LogicalType.LogicalType, { read, write }: Nested): Nullable<A> =>
  inEachForm(
    nullable(
      type,
      (cell) => read(YsonValue.parseUnsafe(cell as string)) as A,
      (value) => checkValueSize(write(value)),
    ),
    (form) => markReader(read, form),
  )

const arrayOf = (value: unknown): ReadonlyArray<unknown> => (Array.isArray(value) ? value : expected("an array", value))

const writeItems = (items: ReadonlyArray<unknown>, partAt: (index: number) => Nested): string => {
  let text = "["
  let index = 0
  try {
    for (; index < items.length; index++) text += `${partAt(index).write(items[index])};`
  } catch (error) {
    rethrowAt(`item ${index}`, error)
  }
  return `${text}]`
}

/** An array. Its items may be null unless `item` is `.required`. */
export const List = <A>(item: Column<A>): Nullable<ReadonlyArray<A>> => {
  const part = nested(item)
  return composite(
    { kind: "list", item: item.type },
    {
      read: (value) => (value as YsonValue.List).map(part.read),
      write: (value) => writeItems(arrayOf(value), () => part),
    },
  )
}

/** An array of a fixed length, with a type for each place. */
export const Tuple = <const C extends ReadonlyArray<Column<unknown>>>(
  ...elements: C
): Nullable<{ readonly [Index in keyof C]: Type<C[Index]> }> => {
  const parts = elements.map(nested)
  return composite(
    { kind: "tuple", elements: elements.map((element) => element.type) },
    {
      read: (value) => (value as YsonValue.List).map((each, index) => parts[index].read(each)),
      write: (value) => {
        const items = arrayOf(value)
        if (items.length !== parts.length) refuse(`expected an array of ${parts.length}, got ${items.length}`)
        return writeItems(items, (index) => parts[index])
      },
    },
  )
}

/** A `Map`, whose order is kept. YTsaurus stores it as a list of pairs. */
export const Dict = <K, V>(key: Column<K>, value: Column<V>): Nullable<ReadonlyMap<K, V>> => {
  const pairs = nested(List(Tuple(key, value).required).required)
  return composite(
    { kind: "dict", key: key.type, value: value.type },
    {
      read: (list) => new Map(pairs.read(list) as Array<[K, V]>),
      write: (map) => pairs.write(map instanceof Map ? [...map] : expected("a Map", map)),
    },
  )
}

/** A nested object. A member that is left out is null. An unknown one is ignored in input, and refused from a handler. */
export const Struct = <C extends Columns>(members: C): Nullable<Row<C>> => {
  const type: LogicalType.LogicalType = { kind: "struct", members: toSchema(members).columns }
  const form = formOf(members)
  const parts = Object.entries(form?.cells ?? members).map(([name, column]) => ({
    ...nested(column),
    name,
    lead: `${YsonValue.toText(name)}=`,
    isOptional: form?.optional?.has(name) === true,
    isInherited: name in Object.prototype,
  }))
  const read = (value: YsonValue.Value): unknown => {
    let struct: Record<string, unknown> = {}
    for (const part of parts) {
      const member = part.read((value as YsonValue.Dictionary).get(part.name) ?? null)
      if (member === undefined && part.isOptional) continue
      // Assigning to `__proto__` would set the prototype.
      if (part.isInherited) struct = { ...struct, [part.name]: member }
      else struct[part.name] = member
    }
    return form?.decode === undefined ? struct : form.decode(struct)
  }
  const write = (value: unknown): string => {
    if (typeof value !== "object" || Array.isArray(value) || value instanceof Map) expected("an object", value)
    const struct = (form?.encode?.(value) ?? value) as Record<string, unknown>
    const unknown = form === undefined ? Object.keys(struct).find((name) => !Object.hasOwn(members, name)) : undefined
    if (unknown !== undefined) {
      refuse(`there is no member ${JSON.stringify(unknown)}. ${Names.hint(unknown, Object.keys(members))}`)
    }
    let text = "{"
    for (const part of parts) {
      try {
        const member = part.isInherited && !Object.hasOwn(struct, part.name) ? undefined : struct[part.name]
        text += `${part.lead}${part.write(member)};`
      } catch (error) {
        rethrowAt(`member ${JSON.stringify(part.name)}`, error)
      }
    }
    return `${text}}`
  }
  const fields = fieldsOfRow(members)
  return inEachForm(composite<Row<C>>(type, { read, write }), (each) => withFields(each, fields))
}

/** The schema has no key. Throws `IllegalArgument` for an empty name, or a value that is not a column. */
export const toSchema = (columns: Columns): TableSchema.TableSchema =>
  TableSchema.make(
    Object.entries(columns).map(([name, column]) =>
      name === "" || typeof column?.encode !== "function"
        ? refuse(`${JSON.stringify(name)} needs a name and a Column, such as Column.String`)
        : { name, type: column.type },
    ),
  )
