import * as Result from "effect/Result"
import fc from "fast-check"
import { ByteString, Yson, YsonError } from "../src/index.ts"

export const bytes = (...parts: Array<string | number>): Uint8Array =>
  Uint8Array.from(parts.flatMap((part) => (typeof part === "number" ? [part] : [...Buffer.from(part)])))

export const map = (entries: Record<string, Yson.Value>): Yson.Dictionary => new Map(Object.entries(entries))

export const uint = (value: bigint): Yson.Uint64 => new Yson.Uint64(value)

export const errorOf = (input: string | Uint8Array): YsonError => Result.getOrThrow(Result.flip(Yson.parse(input)))

export const thrownBy = (run: () => unknown): YsonError => {
  try {
    run()
  } catch (error) {
    if (error instanceof YsonError) return error
    throw error
  }
  throw new Error("Nothing was thrown")
}

export type Description = [string, ...Array<unknown>]

const describeEntries = (entries: Yson.Dictionary): unknown =>
  Array.from(entries, ([key, value]) => [Buffer.from(ByteString.toBytes(key)).toString("hex"), describeValue(value)])

/** Everything about a value (types, bits, bytes and key order) as plain JSON. */
export const describeValue = (value: Yson.Value): Description => {
  if (value === null) return ["entity"]
  if (typeof value === "boolean") return ["boolean", value]
  if (typeof value === "bigint") return ["int64", String(value)]
  if (typeof value === "string") return ["string", Buffer.from(ByteString.toBytes(value)).toString("hex")]
  if (typeof value === "number") {
    const bits = Buffer.alloc(8)
    bits.writeDoubleBE(value)
    return ["double", Number.isNaN(value) ? "nan" : bits.toString("hex")]
  }
  if (value instanceof Yson.Uint64) return ["uint64", String(value.value)]
  if (value instanceof Yson.Attributed) {
    return ["attributed", describeEntries(value.attributes), describeValue(value.value)]
  }
  return Yson.isList(value) ? ["list", value.map(describeValue)] : ["map", describeEntries(value)]
}

const awkwardBytes = [...bytes('"\\\n\r\t;{}[]<>=#078afg'), 0, 1, 2, 7, 8, 0x7f, 0x80, 0xc3, 0xa9, 0xed, 0xff]

export const anyString = fc.oneof(
  fc.string(),
  fc.string({ unit: "binary" }),
  fc.string({ minLength: 60, maxLength: 70 }),
  fc.uint8Array().map(ByteString.fromBytes),
  fc.array(fc.constantFrom(...awkwardBytes)).map((list) => ByteString.fromBytes(Uint8Array.from(list))),
)

export const anyDouble = fc.oneof(
  fc.double(),
  fc.tuple(fc.integer({ min: -999, max: 999 }), fc.integer({ min: -15, max: 24 })).map(([m, e]) => Number(`${m}e${e}`)),
  fc.constantFrom(-0, 0, NaN, Infinity, -Infinity),
)

const ofAnyWidth = (narrow: (bits: number, value: bigint) => bigint): fc.Arbitrary<bigint> =>
  fc
    .tuple(fc.integer({ min: 1, max: 64 }), fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }))
    .map(([bits, value]) => narrow(bits, value))

const anyScalar = fc.oneof(
  fc.constantFrom(null, true, false),
  ofAnyWidth(BigInt.asIntN),
  ofAnyWidth(BigInt.asUintN).map(uint),
  anyDouble,
  anyString,
)

export const mapOf = (value: fc.Arbitrary<Yson.Value>, minLength = 0): fc.Arbitrary<Yson.Dictionary> =>
  fc.array(fc.tuple(anyString, value), { minLength, maxLength: 4 }).map((entries) => new Map(entries))

export const valueOf = (depth: number, leastAttributes: number): fc.Arbitrary<Yson.Value> => {
  if (depth === 0) return anyScalar
  const inner = valueOf(depth - 1, leastAttributes)
  const bare = fc.oneof(anyScalar, fc.array(inner, { maxLength: 4 }), mapOf(inner))
  const attributed = fc.tuple(mapOf(inner, leastAttributes), bare).map((parts) => new Yson.Attributed(...parts))
  return fc.oneof({ arbitrary: bare, weight: 4 }, { arbitrary: attributed, weight: 1 })
}

export const anyValue = valueOf(3, 0)

/** Mostly YSON's own tokens in no order, which gets further into a parser than uniform noise does. */
export const anyNoise = fc
  .array(
    fc.oneof(
      { weight: 6, arbitrary: fc.constantFrom(...'{}[]<>;;;=="\\#% \n1-.eua,/', "{a=", "%true", "\\u", "\\ud800") },
      { weight: 1, arbitrary: fc.integer({ min: 0, max: 8 }) },
      { weight: 1, arbitrary: fc.integer({ min: 0, max: 255 }) },
    ),
    { maxLength: 24 },
  )
  .map((parts) => bytes(...parts))

/** A good fragment with one byte changed. */
export const anyDamaged = fc
  .tuple(fc.array(anyValue, { minLength: 1, maxLength: 3 }), fc.boolean(), fc.nat(), fc.nat(255))
  .map(([items, binary, index, byte]) => {
    const input = binary ? Yson.toBinaryListFragment(items) : bytes(Yson.toTextListFragment(items))
    input[index % input.length] = byte
    return input
  })
