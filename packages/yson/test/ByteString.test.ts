import { describe, expect, it } from "@effect/vitest"
import fc from "fast-check"
import { ByteString } from "../src/index.ts"
import { anyString, bytes, thrownBy } from "./support.ts"

describe("ByteString", () => {
  it.each<[string, Uint8Array, string]>([
    ["UTF-8", bytes("aé€😀"), "aé€😀"],
    ["a byte order mark", bytes(0xef, 0xbb, 0xbf, "a"), "\ufeffa"],
    ["a real replacement character", bytes("\ufffd😀", 0xff), "\ufffd😀\udcff"],
    ["an overlong form", bytes(0xc0, 0x80, 0xe0, 0x80, 0x80), "\udcc0\udc80\udce0\udc80\udc80"],
    ["an encoded surrogate", bytes(0xed, 0xa0, 0x80), "\udced\udca0\udc80"],
    ["a code point past U+10FFFF", bytes(0xf4, 0x90, 0x80, 0x80), "\udcf4\udc90\udc80\udc80"],
    ["a cut sequence", bytes(0xe2, 0x82, "a", 0xe2), "\udce2\udc82a\udce2"],
    ["a pair whose low half looks like a byte", bytes("\ud83d\udc80", 0x80), "\ud83d\udc80\udc80"],
  ])("holds %s", (_, raw, text) => {
    expect(ByteString.fromBytes(raw)).toBe(text)
    expect(ByteString.toBytes(text)).toEqual(raw)
  })

  it("gives back any bytes", () => {
    fc.assert(
      fc.property(fc.uint8Array({ maxLength: 200, size: "max" }), (raw) => {
        expect(ByteString.toBytes(ByteString.fromBytes(raw))).toEqual(raw)
      }),
    )
  })

  it("reads only the viewed part of a buffer", () => {
    expect(ByteString.fromBytes(bytes("aéb").subarray(1, 2))).toBe("\udcc3")
  })

  it("normalizes to the one string for the bytes", () => {
    expect(["é", "\udcc3\udca9", "\udcff"].map(ByteString.normalize)).toEqual(["é", "é", "\udcff"])
  })

  it.each(["\ud800", "a\udc7f", "\udd00"])("finds no bytes for %j", (text) => {
    expect(ByteString.normalize(text)).toBeUndefined()
    expect(thrownBy(() => ByteString.toBytes(text)).message).toContain("lone surrogate")
  })

  it("compares as unsigned bytes, not as UTF-16", () => {
    expect(ByteString.compare("\uffff", "😀")).toBe(-1)
    expect(ByteString.compare("\udcc3\udca9", "é")).toBe(0)
    fc.assert(
      fc.property(anyString, anyString, anyString, (prefix, a, b) => {
        const expected = Buffer.compare(ByteString.toBytes(prefix + a), ByteString.toBytes(prefix + b))
        expect(ByteString.compare(prefix + a, prefix + b)).toBe(expected)
      }),
      { numRuns: 1000 },
    )
  })
})
