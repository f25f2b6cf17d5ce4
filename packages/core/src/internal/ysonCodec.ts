// Keeps what a Schema encodes as YSON. JavaScript has two kinds of number, and the schema says which one an integer is.
import { Yson } from "@weir/yson"
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import { expected, refuse } from "./failures.ts"

const flatten = (ast: SchemaAST.AST): ReadonlyArray<SchemaAST.AST> =>
  ast._tag === "Union" ? ast.types.flatMap(flatten) : ast._tag === "Suspend" ? flatten(ast.thunk()) : [ast]

const isJson = (ast: SchemaAST.AST): boolean =>
  ast._tag === "Declaration" && ast.run === (Schema.Json.ast as SchemaAST.Declaration).run

/** Whether it says nothing about what is inside a value. */
const isOpen = (ast: SchemaAST.AST): boolean =>
  ast._tag === "Objects"
    ? ast.propertySignatures.length + ast.indexSignatures.length === 0
    : ast._tag === "Unknown" || ast._tag === "Any" || ast._tag === "ObjectKeyword" || isJson(ast)

const childrenOf = (ast: SchemaAST.AST, key: string | number): ReadonlyArray<SchemaAST.AST> => {
  if (isOpen(ast)) return [ast]
  if (ast._tag === "Arrays" && typeof key === "number")
    return key < ast.elements.length ? [ast.elements[key]] : ast.rest
  if (ast._tag !== "Objects" || typeof key !== "string") return []
  const field = ast.propertySignatures.find(({ name }) => String(name) === key)
  return field ? [field.type] : ast.indexSignatures.map(({ type }) => type)
}

type PlaceOf = (asts: ReadonlyArray<SchemaAST.AST>) => Place

/** What the schema allows at one place in a value. */
class Place {
  readonly takesBigint: boolean
  readonly takesNull: boolean
  readonly #options: ReadonlyArray<SchemaAST.AST>
  readonly #placeOf: PlaceOf
  readonly #fields: ReadonlySet<string>
  readonly #tupleLength: number
  readonly #children = new Map<string | number | undefined, Place>()

  constructor(options: ReadonlyArray<SchemaAST.AST>, placeOf: PlaceOf) {
    this.#options = options
    this.#placeOf = placeOf
    this.takesBigint = options.some(
      (ast) => isOpen(ast) || ast._tag === "BigInt" || (ast._tag === "Literal" && typeof ast.literal === "bigint"),
    )
    this.takesNull = options.some((ast) => isOpen(ast) || ast._tag === "Null")
    this.#fields = new Set(
      options.flatMap((ast) => (ast._tag === "Objects" ? ast.propertySignatures.map(({ name }) => String(name)) : [])),
    )
    this.#tupleLength = Math.max(0, ...options.map((ast) => (ast._tag === "Arrays" ? ast.elements.length : 0)))
  }

  child(key: string | number): Place {
    // All keys of a record are alike, as are all items of an array.
    const kind = typeof key === "number" ? Math.min(key, this.#tupleLength) : this.#fields.has(key) ? key : undefined
    let child = this.#children.get(kind)
    if (child === undefined) {
      this.#children.set(kind, (child = this.#placeOf(this.#options.flatMap((ast) => childrenOf(ast, key)))))
    }
    return child
  }
}

/** Places that allow the same are one, so a recursive schema has few of them however deep its values are. */
const sharedPlaces = (): PlaceOf => {
  const known: Array<{ readonly options: ReadonlySet<SchemaAST.AST>; readonly place: Place }> = []
  const placeOf: PlaceOf = (asts) => {
    const options = new Set(asts.flatMap(flatten))
    const list = [...options]
    const found = known.find((each) => each.options.size === list.length && list.every((ast) => each.options.has(ast)))
    if (found !== undefined) return found.place
    const place = new Place(list, placeOf)
    known.push({ options, place })
    return place
  }
  return placeOf
}

const NOT_PLAIN =
  "its schema must encode to objects, arrays and primitives. Wrap a Map, Date, Option or the like in Schema.toCodecJson"

/** Recursive parts are left to be refused when a value reaches them. */
const refuseDeclarations = (ast: SchemaAST.AST): void => {
  if ((ast._tag === "Declaration" && !isJson(ast)) || ast._tag === "Symbol" || ast._tag === "UniqueSymbol")
    refuse(NOT_PLAIN)
  if (ast._tag === "Objects" && ast.propertySignatures.some(({ name }) => typeof name === "symbol")) refuse(NOT_PLAIN)
  if (ast._tag === "Union") ast.types.forEach(refuseDeclarations)
  if (ast._tag === "Arrays") [...ast.elements, ...ast.rest].forEach(refuseDeclarations)
  if (ast._tag === "Objects")
    for (const { type } of [...ast.propertySignatures, ...ast.indexSignatures]) refuseDeclarations(type)
}

/** What YSON has no form for carries its JavaScript type in this attribute. */
const TYPE = "js_type"

const marked = (type: "undefined" | "bigint", value: string | null): Yson.Value =>
  new Yson.Attributed(new Map([[TYPE, type]]), value)

const integerToYson = (value: bigint): Yson.Value =>
  BigInt.asIntN(64, value) === value
    ? value
    : BigInt.asUintN(64, value) === value
      ? new Yson.Uint64(value)
      : marked("bigint", String(value))

const toYson = (value: unknown, place: Place): Yson.Value => {
  if (value === undefined) return place.takesNull ? marked("undefined", null) : null
  if (value === null) return null
  if (typeof value === "string" || typeof value === "boolean") return value
  if (typeof value === "bigint") return integerToYson(value)
  if (typeof value === "number") {
    return Number.isSafeInteger(value) && !Object.is(value, -0) && !place.takesBigint ? BigInt(value) : value
  }
  if (Array.isArray(value)) return Array.from(value, (item, index) => toYson(item, place.child(index)))
  if (typeof value !== "object" || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    return expected("plain data", value)
  }
  const map = new Map<string, Yson.Value>()
  for (const [key, item] of Object.entries(value)) map.set(key, toYson(item, place.child(key)))
  return map
}

const fromYson = (node: Yson.Value, place: Place): unknown => {
  const bare = Yson.withoutAttributes(node)
  const type = node instanceof Yson.Attributed ? node.attributes.get(TYPE) : undefined
  if (type === "undefined") return undefined
  if (type === "bigint") return BigInt(bare as string)
  const value = bare instanceof Yson.Uint64 ? bare.value : bare
  if (value === null) return place.takesNull ? null : undefined
  if (typeof value === "bigint")
    return place.takesBigint || !Number.isSafeInteger(Number(value)) ? value : Number(value)
  if (Yson.isList(value)) return value.map((item, index) => fromYson(item, place.child(index)))
  return Yson.isMap(value)
    ? Object.fromEntries([...value].map(([key, item]) => [key, fromYson(item, place.child(key))]))
    : value
}

export const ysonCodec = <A>(
  schema: Schema.Codec<A, unknown>,
): { readonly encode: (value: A) => Uint8Array; readonly decode: (bytes: Uint8Array) => A } => {
  if (!Schema.isSchema(schema)) expected("a Schema", schema)
  const encoded = SchemaAST.toEncoded(schema.ast)
  refuseDeclarations(encoded)
  const root = sharedPlaces()([encoded])
  const [encode, decode] = [Schema.encodeSync(schema), Schema.decodeUnknownSync(schema)]
  return {
    encode: (value) => Yson.toBinary(toYson(encode(value), root)),
    decode: (bytes) => decode(fromYson(Yson.parseUnsafe(bytes), root)),
  }
}
