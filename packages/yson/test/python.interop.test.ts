import { execFileSync, spawnSync } from "node:child_process"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Result from "effect/Result"
import fc from "fast-check"
import { repository } from "../../../test-support/files.ts"
import { Yson, type YsonError } from "../src/index.ts"
import { anyDouble, type Description, describeValue, mapOf, valueOf } from "./support.ts"

const python = join(repository, ".cache", "python", "bin", "python")
const noBindings = spawnSync(python, ["-c", "import yt_yson_bindings"]).status !== 0

const forms = ["text", "pretty", "binary"] as const
type ByForm<A> = Record<(typeof forms)[number], A>

interface Kind<A extends Yson.Value> {
  readonly name: string
  readonly toText: (value: A, options?: Yson.WriteOptions) => string
  readonly toBinary: (value: A) => Uint8Array
  readonly parse: (input: Uint8Array) => Result.Result<A, YsonError>
}

const hex = (written: string | Uint8Array): string => Buffer.from(written).toString("hex")

const exchange = <A extends Yson.Value>(kind: Kind<A>, values: Array<A>): void => {
  const cases = values.map((value) => ({
    kind: kind.name,
    value: describeValue(value),
    written: {
      text: hex(kind.toText(value)),
      pretty: hex(kind.toText(value, { pretty: true })),
      binary: hex(kind.toBinary(value)),
    },
  }))
  const answers: Array<{ written: ByForm<string>; read: ByForm<Description> }> = JSON.parse(
    execFileSync(python, [join(import.meta.dirname, "peer.py")], {
      input: JSON.stringify(cases),
      encoding: "utf8",
      maxBuffer: 1 << 28,
    }),
  )
  expect(answers).toHaveLength(values.length)
  cases.forEach(({ value, written }, index) => {
    for (const form of forms) {
      const theirs = Buffer.from(answers[index].written[form], "hex")
      expect(answers[index].read[form], `they read our ${form}`).toEqual(value)
      expect(describeValue(Result.getOrThrow(kind.parse(theirs))), `we read their ${form}`).toEqual(value)
      // A NaN has many bit patterns, and binary YSON keeps whichever it was given.
      if (form === "binary" && JSON.stringify(value).includes('"nan"')) continue
      expect(Buffer.from(written[form], "hex").toString("latin1"), `the same ${form}`).toBe(theirs.toString("latin1"))
    }
  })
}

describe.skipIf(noBindings)("the official C++ bindings read our output, and write the same bytes", () => {
  // Python's values cannot tell empty attributes from none.
  const anyValue = valueOf(3, 1)
  const node: Kind<Yson.Value> = { name: "node", toText: Yson.toText, toBinary: Yson.toBinary, parse: Yson.parse }

  it("for nodes", () => exchange(node, fc.sample(anyValue, 1000)))

  it("for doubles", () => exchange(node, fc.sample(anyDouble, 5000)))

  it("for list fragments", () =>
    exchange(
      {
        name: "list_fragment",
        toText: Yson.toTextListFragment,
        toBinary: Yson.toBinaryListFragment,
        parse: Yson.parseListFragment,
      },
      fc.sample(fc.array(anyValue, { maxLength: 4 }), 200),
    ))

  it("for map fragments", () =>
    exchange(
      {
        name: "map_fragment",
        toText: Yson.toTextMapFragment,
        toBinary: Yson.toBinaryMapFragment,
        parse: Yson.parseMapFragment,
      },
      fc.sample(mapOf(anyValue), 200),
    ))
})
