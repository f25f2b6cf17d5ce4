import { readFileSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { noSharedData, sharedData } from "../../../test-support/files.ts"
import { workspace } from "./weir.ts"

interface Value {
  readonly type: string
  readonly value?: string | boolean
  readonly hex?: string
}

const toYson = ({ type, value, hex }: Value): string => {
  if (type === "null") return "#"
  if (type === "boolean") return `%${value}`
  if (type === "string") return hex === undefined ? JSON.stringify(value) : `"${hex.replaceAll(/../g, "\\x$&")}"`
  return type === "uint64" ? `${value}u` : String(value)
}

describe("weir hash", () => {
  it.skipIf(noSharedData).each([
    ["no values", /^$/],
    ["a negative number", /^-9223372036854775808$/],
    ["a uint64", /^18446744073709551615u$/],
    ["a boolean among others", /^3 "hello" %true$/],
    ["a null", /^# "abc"$/],
    ["a zero byte", /^42 "\\x61\\x00\\x62"$/],
    ["UTF-8", /^"日本語"$/],
    ["a double", /^42.0 "0"$/],
  ])("gives upstream's value for %s", async (_, values) => {
    const vectors: Array<{ kind: string; args: Array<Value>; expected: string }> = JSON.parse(
      readFileSync(sharedData("farm-hash.json"), "utf8"),
    ).vectors
    const { args, expected } = vectors.find(
      ({ kind, args }) => ["farm_hash", "row_fingerprint"].includes(kind) && values.test(args.map(toYson).join(" ")),
    )!
    expect(await workspace().ok("hash", ...args.map(toYson))).toBe(`${expected}\n`)
  })

  it("takes all that follows -- as values, and names the one that is not YSON", async () => {
    const outcome = await workspace().weir("hash", "--", "-1", "--help")
    expect(outcome).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("Value 2, --help") })
  })
})
