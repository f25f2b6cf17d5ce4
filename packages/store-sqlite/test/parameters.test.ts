import { expect, it } from "@effect/vitest"
import fc from "fast-check"
import { Packer, Unpacker } from "../src/internal/packing.ts"
import { ParameterList, type ParameterSink } from "../src/internal/parameters.ts"

type Addition = (into: ParameterSink) => void

const int64 = fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)
const texts = [fc.string({ maxLength: 60, size: "max" }), fc.string({ unit: "binary", maxLength: 60, size: "max" })]
const blob = fc.uint8Array().map((bytes) => Buffer.from(bytes))
const value = fc.oneof(fc.constantFrom(null, "\uFEFF\0", "\u0100", "\u0080"), fc.double(), int64, blob, ...texts)

const addition: fc.Arbitrary<Addition> = fc.oneof(
  value.map(
    (each): Addition =>
      (into) =>
        into.add(each),
  ),
  fc.oneof(int64, fc.maxSafeInteger()).map(
    (each): Addition =>
      (into) =>
        into.addInteger(each),
  ),
  fc.bigInt(0n, 2n ** 64n - 1n).map(
    (each): Addition =>
      (into) =>
        into.addUint64(each),
  ),
)

it("packed values come back as they would have been bound, however often the memory has to grow", () => {
  fc.assert(
    fc.property(fc.array(addition, { maxLength: 50, size: "max" }), fc.nat(40), (additions, room) => {
      const [packer, direct, unpacked] = [
        new Packer(new SharedArrayBuffer(room)),
        new ParameterList(),
        new ParameterList(),
      ]
      for (const add of additions) [packer, direct].forEach((into) => add(into))
      const unpacker = new Unpacker(packer.memory)
      unpacker.read(0, additions.length, unpacked)
      expect(unpacked.values).toStrictEqual(direct.values)
      expect(unpacker.skip(0, additions.length)).toBe(packer.length)
    }),
  )
})
