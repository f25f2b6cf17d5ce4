import { readFileSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { ByteString, Yson } from "@weir/yson"
import * as Result from "effect/Result"
import { fingerprint64 } from "farmhash"
import fc from "fast-check"
import { noSharedData, sharedData } from "../../../test-support/files.ts"
import { Cell, FarmHash, Key } from "../src/index.ts"
import { combine, fingerprint } from "../src/internal/fingerprints.ts"
import { refusal, schemaOf, yson } from "./support.ts"

describe("FarmHash", () => {
  it.each([
    ["", 0xdeadc0den],
    ["456u", 2044001940267648219n],
    ["-1", 7129902556246829656n],
    ["abc", 8869018260447729478n],
    ['"日本語"', 8550878968931154573n],
    ["3; hello; %true", 13185060272037541714n],
  ])("gives YTsaurus's farm_hash(%s)", (args, expected) => {
    expect(FarmHash.hash(yson(`[${args}]`) as Yson.List)).toBe(expected)
  })

  it("hashes an integer by its bits, whatever its signedness", () => {
    fc.assert(
      fc.property(fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }), (value) => {
        expect(FarmHash.hash([new Yson.Uint64(BigInt.asUintN(64, value))])).toBe(FarmHash.hash([value]))
      }),
    )
  })

  it("hashes null, false and 0 alike, and tells the two zeros of a double apart", () => {
    expect([null, false, 0n, 0].map(fingerprint)).toEqual([0n, 0n, 0n, 0n])
    expect(fingerprint(-0)).toBe(fingerprint(new Yson.Uint64(2n ** 63n)))
  })

  it("hashes the very bytes of a string that is not UTF-8", () => {
    fc.assert(
      fc.property(fc.uint8Array({ maxLength: 200, size: "max" }), (bytes) => {
        expect(fingerprint(ByteString.fromBytes(bytes))).toBe(fingerprint64(Buffer.from(bytes)))
      }),
    )
  })

  it("refuses what has no hash", () => {
    expect(refusal(() => FarmHash.hash([[1n]]))).toMatch(/to hash, got a list$/)
    expect(refusal(() => FarmHash.hash([yson("<a=1>2")]))).toMatch(/to hash, got a value with attributes$/)
    expect(refusal(() => FarmHash.hash(["\ud800"]))).toMatch(/^The string to hash: .*surrogate/)
  })
})

interface Argument {
  readonly type: string
  readonly value?: string | boolean
  readonly hex?: string
  readonly yson?: string
}

interface Vector {
  readonly kind: string
  readonly args: ReadonlyArray<Argument>
  readonly modulus?: string
  readonly expected: string
}

const valueOf = ({ type, value = "", hex, yson: text }: Argument): Yson.Value => {
  if (type === "null") return null
  if (type === "int64") return BigInt(value)
  if (type === "uint64") return new Yson.Uint64(BigInt(value))
  if (type === "double") return Number(value)
  if (text !== undefined) return yson(text)
  return hex === undefined ? value : ByteString.fromBytes(Buffer.from(hex, "hex"))
}

/** Computes `expression` as a key does, with the arguments in columns of their own. */
const throughKey = (args: Vector["args"], expression: (columns: string) => string): bigint => {
  const columns = args.map(({ type }, index) => `{name=c${index}; type=${type === "null" ? "int64" : type}};`)
  const text = expression(args.map((_, index) => `c${index}`).join(", "))
  const layout = Result.getOrThrow(
    Key.layout(schemaOf(`{name=h; type=uint64; expression="${text}"}; ${columns.join("")}`)),
  )
  const plain = layout.plainSchema.columns.map(({ type }, index) => Cell.fromYson(type)(valueOf(args[index])))
  return BigInt(layout.fromPlain(plain).cells[0]!)
}

const KINDS: Record<string, (vector: Vector) => bigint> = {
  farm_hash: ({ args }) => throughKey(args, (columns) => `farm_hash(${columns})`),
  farm_hash_mod: ({ args, modulus }) => throughKey(args, (columns) => `farm_hash(${columns}) % ${modulus}`),
  farm_hash_of_any_to_yson_string: ({ args }) =>
    throughKey(args, (column) => `farm_hash(any_to_yson_string(${column}))`),
  row_fingerprint: ({ args }) => FarmHash.hash(args.map(valueOf)),
  value_fingerprint: ({ args }) => fingerprint(valueOf(args[0])),
  pair_fingerprint: ({ args }) => combine(BigInt(args[0].value!), BigInt(args[1].value!)),
}

describe.skipIf(noSharedData)("upstream's vectors", () => {
  const read = (): Array<Vector> => JSON.parse(readFileSync(sharedData("farm-hash.json"), "utf8")).vectors

  it("are all of kinds that are checked here", () => {
    expect(new Set(read().map(({ kind }) => kind))).toEqual(new Set(Object.keys(KINDS)))
  })

  it.each(Object.keys(KINDS))("of the kind %s are reproduced", (kind) => {
    const vectors = read().filter((vector) => vector.kind === kind)
    expect(vectors.map((vector) => ({ ...vector, expected: String(KINDS[kind](vector)) }))).toEqual(vectors)
  })
})
