import { spawnSync } from "node:child_process"
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { Yson } from "@weir/yson"
import { Result } from "effect"
import { repository, scratchFolder } from "../../../test-support/files.ts"

const examples = join(repository, "apps/examples")

const pages = [
  "README.md",
  "apps/cli/README.md",
  "apps/examples/README.md",
  ...readdirSync(join(repository, "packages")).map((name) => `packages/${name}/README.md`),
  ...readdirSync(join(repository, "docs")).map((name) => `docs/${name}`),
  ...readdirSync(examples).map((name) => `apps/examples/${name}/README.md`),
].filter((page) => page.endsWith(".md") && existsSync(join(repository, page)))

const blocksOf = (page) =>
  [...readFileSync(join(repository, page), "utf8").matchAll(/^```(\w+)(?: file=(\S+))?\n(.*?)^```$/gms)].map(
    ([, language, file, text]) => ({ page, language, file, text }),
  )

const blocks = pages.flatMap(blocksOf)

describe("the docs", () => {
  it("have TypeScript that compiles", () => {
    // Inside the examples package, so that the blocks find every package.
    const folder = join(examples, ".cache/docs")
    rmSync(folder, { recursive: true, force: true })
    mkdirSync(folder, { recursive: true })
    const code = blocks.filter(({ language }) => language === "ts")
    code.forEach(({ page, text }, index) =>
      writeFileSync(join(folder, `${page.replaceAll("/", "_")}.${index}.ts`), text),
    )
    const compilerOptions = {
      noEmit: true,
      declaration: false,
      declarationMap: false,
      noUnusedLocals: false,
      rootDir: ".",
    }
    const base = relative(folder, join(repository, "tsconfig.base.json"))
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ extends: base, compilerOptions, include: ["*.ts"] }))
    const tsc = spawnSync(join(repository, "node_modules/.bin/tsc"), ["-p", folder], { encoding: "utf8" })
    expect(code.length).toBeGreaterThan(0)
    expect([tsc.stdout, tsc.status]).toEqual(["", 0])
  })

  it("have YSON that parses", () => {
    const failures = blocks.filter(
      ({ language, text }) => language === "yson" && Result.isFailure(Yson.parseMapFragment(text)),
    )
    expect(failures).toEqual([])
  })

  it("have no dead link to a file", () => {
    const links = pages.flatMap((page) =>
      [...readFileSync(join(repository, page), "utf8").matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) =>
        join(dirname(page), target),
      ),
    )
    expect(links.filter((link) => !existsSync(join(repository, link)))).toEqual([])
  })

  const pagesWithCommands = pages.filter((page) => blocksOf(page).some(({ language }) => language === "console"))

  it.each(pagesWithCommands)("%s shows what its commands print", (page) => {
    const folder = scratchFolder()
    symlinkSync(join(repository, "apps/cli/bin/weir.js"), join(folder, "weir"))
    symlinkSync(join(repository, "apps"), join(folder, "apps"))
    for (const { language, file, text } of blocksOf(page)) {
      if (file !== undefined) {
        mkdirSync(dirname(join(folder, file)), { recursive: true })
        writeFileSync(join(folder, file), text)
      }
      if (language !== "console") continue
      for (const [, command, shown] of text.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
        const env = { ...process.env, PATH: `${folder}:${process.env.PATH}` }
        const run = spawnSync("sh", ["-c", command], { cwd: folder, env, encoding: "utf8" })
        expect(run.status, `${command}\n${run.stderr}`).toBe(0)
        expect(run.stdout, command).toBe(shown)
      }
    }
  })
})
