import { spawnSync } from "node:child_process"
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { repository, scratchFolder } from "../../../test-support/files.ts"

const core = join(repository, "packages", "core")
const fixtures = join(core, "test", "types")

const compile = (folder: string): { readonly status: number | null; readonly output: string } => {
  const tsc = join(repository, "node_modules", "typescript", "bin", "tsc")
  const args = [tsc, "--pretty", "false", "--noErrorTruncation"]
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: folder, encoding: "utf8" })
  return { status, output: stdout + stderr }
}

describe("the compiler", () => {
  it("infers the types of handlers, and rejects each marked mistake and nothing else", () => {
    expect(compile(fixtures)).toEqual({ status: 0, output: "" })
  })

  it("rejects each mistake for the reason that its directive quotes", () => {
    const folder = scratchFolder()
    const reasons = new Map<string, unknown>()
    for (const name of readdirSync(fixtures).filter((each) => each.endsWith(".ts"))) {
      const lines = readFileSync(join(fixtures, name), "utf8").split("\n")
      const unmarked = lines.map((line, index) => {
        const reason = /^\s*\/\/ @ts-expect-error (.+)/.exec(line)?.[1]
        if (reason === undefined) return line.replace("../../src/", "./core/src/")
        reasons.set(`${name}(${index + 2}`, expect.stringContaining(reason))
        return ""
      })
      writeFileSync(join(folder, name), unmarked.join("\n"))
    }
    symlinkSync(core, join(folder, "core"), "junction")
    symlinkSync(join(repository, "node_modules"), join(folder, "node_modules"), "junction")
    writeFileSync(join(folder, "package.json"), JSON.stringify({ type: "module" }))
    const config = { extends: join(fixtures, "tsconfig.json"), compilerOptions: { rootDir: "." }, include: ["*.ts"] }
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config))

    const errors = compile(folder)
      .output.trim()
      .split(/\n(?=\S)/)
    expect(new Map(errors.map((error) => [error.split(",")[0], error]))).toEqual(reasons)
  })
})
