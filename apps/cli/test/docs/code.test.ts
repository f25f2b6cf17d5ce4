import { spawnSync } from "node:child_process"
import { mkdirSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import { Yson } from "@weir/yson"
import { Result } from "effect"
import * as Yaml from "effect/encoding/Yaml"
import { describe, expect, it } from "vitest"
import { repository } from "../../../../test-support/files.ts"
import { blocksIn, blocksOf, pages } from "./pages.ts"

const CHECKED = ["ts", "js", "json", "jsonl", "yaml", "yson", "sh", "console"]
const NOT_CODE = ["text", "csv", "mermaid"]

describe("the docs' blocks", () => {
  it("are each in a language that a test checks", () => {
    expect(pages.flatMap(blocksOf).filter(({ language }) => ![...CHECKED, ...NOT_CODE].includes(language))).toEqual([])
  })

  it("have TypeScript that compiles", () => {
    // Inside the examples package, so that the blocks find every package.
    const folder = join(repository, "apps/examples/.cache/docs")
    rmSync(folder, { recursive: true, force: true })
    const code = blocksIn("ts")
    code.forEach(({ page, file, text }, index) => {
      const path = join(folder, page, file ?? `${index}.ts`)
      mkdirSync(dirname(path), { recursive: true })
      writeFileSync(path, text, { flag: "wx" })
    })
    const compilerOptions = {
      noEmit: true,
      declaration: false,
      declarationMap: false,
      noUnusedLocals: false,
      rootDir: ".",
    }
    const base = relative(folder, join(repository, "tsconfig.base.json"))
    const config = { extends: base, compilerOptions, include: ["**/*.ts"], exclude: [] }
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config))
    const tsc = spawnSync(join(repository, "node_modules/.bin/tsc"), ["-p", folder], { encoding: "utf8" })
    // Some are tests, which the next run of vitest would find.
    rmSync(folder, { recursive: true })
    expect(code.length).toBeGreaterThan(0)
    expect([tsc.stdout, tsc.status]).toEqual(["", 0])
  })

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
