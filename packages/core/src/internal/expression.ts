// Types a key expression and compiles it to a function of the key's plain cells.
import { Yson } from "@weir/yson"
import * as Cell from "../Cell.ts"
import * as FarmHash from "../FarmHash.ts"
import * as LogicalType from "../LogicalType.ts"
import * as Names from "../unstable/Names.ts"
import * as TableSchema from "../TableSchema.ts"
import { parseExpression, type Syntax } from "./expressionSyntax.ts"
import { refuse } from "./failures.ts"

type IntegerType = "int64" | "uint64"

interface Typed {
  readonly type: LogicalType.WireType
  /** An integer without a `u` suffix takes the signedness of what it meets. */
  readonly adapts?: boolean
  readonly evaluate: (row: Cell.Row) => Yson.Value
}

const bitsOf = (value: Yson.Value): bigint =>
  value instanceof Yson.Uint64 ? value.value : BigInt(typeof value === "number" ? Math.trunc(value) : (value as bigint))

const wrapped = (type: IntegerType, bits: bigint): Yson.Value =>
  type === "uint64" ? new Yson.Uint64(BigInt.asUintN(64, bits)) : BigInt.asIntN(64, bits)

/** A function that gives null as soon as any argument is null. */
const strict = (
  type: LogicalType.WireType,
  args: ReadonlyArray<Typed>,
  compute: (...values: Array<Yson.Value>) => Yson.Value,
): Typed => ({
  type,
  evaluate: (row) => {
    const values = args.map((arg) => arg.evaluate(row))
    return values.includes(null) ? null : compute(...values)
  },
})

const divisor = (value: bigint): bigint => (value === 0n ? refuse("division by zero") : value)

const shift = (value: bigint): bigint => BigInt.asUintN(6, value)

const BINARY: Record<string, (left: bigint, right: bigint) => bigint> = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => left / divisor(right),
  "%": (left, right) => left % divisor(right),
  "&": (left, right) => left & right,
  "|": (left, right) => left | right,
  "<<": (left, right) => left << shift(right),
  ">>": (left, right) => left >> shift(right),
}

const UNARY: Record<string, (value: bigint) => bigint> = {
  "+": (value) => value,
  "-": (value) => -value,
  "~": (value) => ~value,
}

const operator = (name: string, args: ReadonlyArray<Typed>): Typed => {
  const type = (args.find((arg) => !arg.adapts) ?? args[0]).type
  if ((type !== "int64" && type !== "uint64") || args.some((arg) => arg.type !== type && !arg.adapts)) {
    return refuse(`"${name}" needs integers of one type, not ${args.map((arg) => arg.type).join(" and ")}`)
  }
  const compute: (...operands: Array<bigint>) => bigint = args.length === 1 ? UNARY[name] : BINARY[name]
  const operand = (value: Yson.Value): bigint => bitsOf(wrapped(type, bitsOf(value)))
  const result = strict(type, args, (...values) => wrapped(type, compute(...values.map(operand))))
  return { ...result, adapts: args.every((arg) => arg.adapts) }
}

interface Signature {
  readonly count?: number
  readonly takes: ReadonlyArray<LogicalType.WireType>
  readonly compile: (args: ReadonlyArray<Typed>) => Typed
}

const cast = (type: IntegerType): Signature => ({
  count: 1,
  takes: ["int64", "uint64"],
  compile: (args) => strict(type, args, (value) => wrapped(type, bitsOf(value))),
})

const floorTo = (seconds: bigint): Signature => ({
  count: 1,
  takes: ["int64"],
  compile: (args) =>
    strict("int64", args, (value) => bitsOf(value) - (((bitsOf(value) % seconds) + seconds) % seconds)),
})

const FUNCTIONS = new Map<string, Signature>(
  Object.entries({
    farm_hash: {
      takes: ["int64", "uint64", "boolean", "string"],
      compile: (args) => ({
        type: "uint64",
        evaluate: (row) => new Yson.Uint64(FarmHash.hash(args.map((arg) => arg.evaluate(row)))),
      }),
    },
    any_to_yson_string: {
      count: 1,
      takes: ["any", "composite"],
      compile: (args) => strict("string", args, (value) => Yson.toText(value)),
    },
    numeric_to_string: {
      count: 1,
      takes: ["int64", "uint64"],
      compile: (args) => strict("string", args, (value) => String(bitsOf(value))),
    },
    concat: {
      count: 2,
      takes: ["string"],
      compile: (args) => strict("string", args, (left, right) => (left as string) + (right as string)),
    },
    lower: {
      count: 1,
      takes: ["string"],
      // Character by character, because a final sigma must not be treated specially.
      compile: (args) =>
        strict("string", args, (text) => Array.from(text as string, (each) => each.toLowerCase()).join("")),
    },
    int64: cast("int64"),
    uint64: cast("uint64"),
    timestamp_floor_hour: floorTo(3600n),
    timestamp_floor_day: floorTo(86_400n),
  } satisfies Record<string, Signature>),
)

const call = (name: string, args: ReadonlyArray<Typed>): Typed => {
  const signature =
    FUNCTIONS.get(name) ?? refuse(`Weir cannot compute the function "${name}". ${Names.hint(name, FUNCTIONS.keys())}`)
  if (signature.count !== undefined && args.length !== signature.count) {
    refuse(`${name} takes ${signature.count} argument${signature.count === 1 ? "" : "s"}, not ${args.length}`)
  }
  const unfit = args.find((arg) => arg.type !== "null" && !signature.takes.includes(arg.type))
  if (unfit !== undefined) {
    const holdsYson = unfit.type === "any" || unfit.type === "composite"
    const advice = holdsYson && signature.takes.includes("string") ? "; wrap it in any_to_yson_string(…)" : ""
    refuse(`${name} takes ${signature.takes.join(", ")}, but not ${unfit.type}${advice}`)
  }
  return signature.compile(args)
}

const literal = (value: Yson.Value): Typed => {
  const evaluate = (): Yson.Value => value
  if (typeof value === "bigint") return { type: "int64", adapts: true, evaluate }
  if (value instanceof Yson.Uint64) return { type: "uint64", evaluate }
  if (typeof value === "number") return { type: "double", evaluate }
  return { type: value === null ? "null" : typeof value === "string" ? "string" : "boolean", evaluate }
}

const column = (name: string, plain: TableSchema.TableSchema): Typed => {
  const index = TableSchema.indexOf(plain, name)
  if (index < 0) {
    refuse(`the key has no plain column ${JSON.stringify(name)}. ${Names.hint(name, TableSchema.names(plain))}`)
  }
  const { type } = plain.columns[index]
  const toWire = Cell.toWire(type)
  return { type: LogicalType.wireType(type), evaluate: (row) => toWire(row[index]) }
}

const compile = (syntax: Syntax, plain: TableSchema.TableSchema): Typed => {
  if (syntax.kind === "literal") return literal(syntax.value)
  if (syntax.kind === "column") return column(syntax.name, plain)
  const args = syntax.args.map((arg) => compile(arg, plain))
  return syntax.kind === "call" ? call(syntax.name, args) : operator(syntax.name, args)
}

export const compileExpression = (
  text: string,
  type: LogicalType.LogicalType,
  plain: TableSchema.TableSchema,
): ((row: Cell.Row) => Cell.Cell) => {
  const typed = compile(parseExpression(text), plain)
  const wire = LogicalType.wireType(type)
  if (typed.type !== wire && !(typed.adapts && wire === "uint64")) {
    refuse(`it gives ${typed.type}, but the column is ${LogicalType.format(LogicalType.base(type))}`)
  }
  const toCell = Cell.fromYson(type)
  return (row) => {
    const value = typed.evaluate(row)
    return toCell(value instanceof Yson.Uint64 ? value.value : value)
  }
}
