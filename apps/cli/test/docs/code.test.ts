import { spawnSync } from "node:child_process"
import { Yson } from "@weir/yson"
import { Result } from "effect"
import * as Yaml from "effect/encoding/Yaml"
import { describe, expect, it } from "vitest"
import { expectToCompile } from "./compile.ts"
import { blocksIn, blocksOf, pages } from "./pages.ts"

const CHECKED = ["ts", "js", "json", "jsonl", "yaml", "yson", "sh", "console"]
const NOT_CODE = ["text", "csv", "mermaid"]

describe("the docs' blocks", () => {
  it("are each in a language that a test checks", () => {
    expect(pages.flatMap(blocksOf).filter(({ language }) => ![...CHECKED, ...NOT_CODE].includes(language))).toEqual([])
  })

  it("have TypeScript that compiles", () => expectToCompile(blocksIn("ts")))

  it("have YSON that parses", () => {
    expect(blocksIn("yson").filter(({ text }) => Result.isFailure(Yson.parseMapFragment(text)))).toEqual([])
  })

  it("have YAML that parses", () => {
    expect(blocksIn("yaml").filter(({ text }) => Result.isFailure(Yaml.parse(text)))).toEqual([])
  })

  it("have JSON, or JSON Lines, that parses", () => {
    const parses = (text) => Result.isSuccess(Result.try(() => JSON.parse(text)))
    expect(
      blocksIn("json", "jsonl").filter(({ text }) => !parses(text) && !text.trim().split("\n").every(parses)),
    ).toEqual([])
  })

  it.each([
    ["js", process.execPath, ["--input-type=module", "--check"]],
    ["sh", "sh", ["-n"]],
  ])("have %s that parses", (language, program, args) => {
    expect(blocksIn(language).filter(({ text }) => spawnSync(program, args, { input: text }).status !== 0)).toEqual([])
  })
})
