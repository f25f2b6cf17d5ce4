import { readdirSync, readFileSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { noSharedData, sharedData } from "../../../test-support/files.ts"
import { ByteString, Yson } from "../src/index.ts"
import { bytes, describeValue, map, uint } from "./support.ts"

describe.skipIf(noSharedData)("public data", () => {
  const writtenByGo = map({
    int_min: -(2n ** 63n),
    int_max: 2n ** 63n - 2n,
    uint_max: uint(2n ** 64n - 2n),
    int_zero: 0n,
    int_neg_one: -1n,
    float_nan: NaN,
    float_inf: Infinity,
    float_neg_inf: -Infinity,
    float_zero: 0,
    empty_str: "",
    special_str: 'Line1\nLine2\t\0"\\_modified',
    byte_array: ByteString.fromBytes(bytes(0xde, 0xad, 0xbe, 0xef, 0x00, 0xff, 0x42)),
    some_val: "Present_modified",
    none_val: null,
    nested_list: [[], [1n, 2n, 3n, 4n], [-100n]],
    empty_map: map({}),
    attributed_str: new Yson.Attributed(
      map({ description: "Just a string", timestamp: uint(999999n) }),
      "Hello with attributes_from_go",
    ),
    attributed_list: new Yson.Attributed(map({ list_id: "list-x" }), [1.1, 2.2]),
  })

  it.each(["go_to_rust_binary.bin", "go_to_rust_text.txt"])("reads %s, written by the Go SDK", (name) => {
    expect(describeValue(Yson.parseUnsafe(readFileSync(sharedData("wire", name))))).toEqual(describeValue(writtenByGo))
  })

  it("reads and round-trips every pipeline config", () => {
    const names = readdirSync(sharedData("specs")).filter((name) => name.endsWith(".yson"))
    expect(names).not.toEqual([])
    for (const name of names) {
      const config = Yson.parseUnsafe(readFileSync(sharedData("specs", name)))
      expect(Yson.isMap(config), name).toBe(true)
      for (const written of [Yson.toText(config), Yson.toText(config, { pretty: true }), Yson.toBinary(config)]) {
        expect(describeValue(Yson.parseUnsafe(written)), name).toEqual(describeValue(config))
      }
    }
  })
})
