import { spawnSync } from "node:child_process"
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import { expect } from "vitest"
import { repository } from "../../../../test-support/files.ts"
import type { Block } from "./pages.ts"

/** It is inside the examples package, so code in it finds every package. */
export const BESIDE_PACKAGES = join(repository, "apps/examples/.cache")

/** Blocks of one page that have a `file` may import each other. */
export const expectToCompile = (code: ReadonlyArray<Block>): void => {
  mkdirSync(BESIDE_PACKAGES, { recursive: true })
  const folder = mkdtempSync(join(BESIDE_PACKAGES, "docs-"))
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
  rmSync(folder, { recursive: true })
  expect(code.length).toBeGreaterThan(0)
  expect([tsc.stdout, tsc.status]).toEqual(["", 0])
}
