// Installs Weir in each way that docs/install.md gives, and uses it. The packages must be built.
import {
  appendFileSync,
  cpSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { repack } from "../../scripts/packaging/tarballs.js"
import { repository } from "../../test-support/files.ts"
import { cloneInto, commitAll, emptyProject, type Project, shell } from "./project.ts"

const { version } = JSON.parse(readFileSync(join(repository, "apps/cli/package.json"), "utf8"))
const { peerDependencies } = JSON.parse(readFileSync(join(repository, "package.json"), "utf8"))
const ALERTS = '{"user":"u1","total":115}\n{"user":"u3","total":250}\n'

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "weir-install-")))
const clone = join(scratch, "clone")
const tarball = (name: string): string => join(scratch, "tarballs", `weir-${name}-${version}.tgz`)

const node24 = (await shell(repository)(".ci/services/node", "run", "-p", "process.execPath")).trim()
const nodes = [
  { major: parseInt(process.versions.node), node: process.execPath },
  { major: 24, node: node24 },
]

const lowest = peerDependencies.effect.replace("^", "")
// Not by the peer range itself, or an exact one would make the lowest pass for the newest.
const inRange = await shell(repository)("npm", "view", `effect@^${lowest}`, "version", "--json")
const newest = [JSON.parse(inRange)]
  .flat()
  .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
  .at(-1)

// Stands in for the registry of the scope, so that even a failing test takes nothing from whoever owns it there.
const scopeRegistry = createServer((_, response) => response.writeHead(404).end())

const projectOn = (node: string): Project =>
  emptyProject(mkdtempSync(join(scratch, "user-")), node, {
    "npm_config_@weir:registry": `http://127.0.0.1:${(scopeRegistry.address() as AddressInfo).port}/`,
    // One install from git builds everything. To save time, the other takes what this checkout has built.
    TURBO_CACHE_DIR: node === node24 ? undefined : (process.env.TURBO_CACHE_DIR ?? join(repository, ".turbo/cache")),
  })

beforeAll(async () => {
  await new Promise<void>((resolve) => scopeRegistry.listen(0, "127.0.0.1", resolve))
  await Promise.all([cloneInto(clone), shell(repository)("node", "scripts/pack.js", join(scratch, "tarballs"))])
})

afterAll(() => {
  scopeRegistry.close()
  rmSync(scratch, { recursive: true, force: true })
})

const expectOneCopyAndNoneFromRegistry = ({ installed, requested }: Project): void => {
  const shared = Object.keys(installed()).filter((path) => /(^|\/)node_modules\/(effect|@weir\/[^/]+)$/.test(path))
  expect(shared).toEqual(expect.arrayContaining(["node_modules/effect", "node_modules/@weir/core"]))
  expect(shared.filter((path) => path.includes("/node_modules/"))).toEqual([])
  expect(requested()).toContainEqual(expect.stringMatching(/\/effect(\/|$)/))
  expect(requested().filter((path) => /\/@?weir(\/|$)/.test(path))).toEqual([])
}

const expectNothingCompiled = ({ folder, installed }: Project): void => {
  // The scripts of esbuild and the SQLite driver only check their prebuilt binaries, and protobufjs's prints advice.
  const scripted = Object.entries(installed()).filter(([, { hasInstallScript }]) => hasInstallScript)
  expect(
    scripted.map(([path]) => path).filter((path) => !/\/(esbuild|protobufjs|@photostructure\/sqlite)$/.test(path)),
  ).toEqual([])
  const isCompiled = (path: string): boolean =>
    ["binding.gyp", "build"].every((name) => readdirSync(join(folder, path)).includes(name))
  expect(Object.keys(installed()).filter(isCompiled)).toEqual([])
}

const SLIPS = `import { OutputCollector } from "@weir/core"
import { Effect } from "effect"
export const onTimer = Effect.fnUntraced(function* () {
  OutputCollector.cancelTimer("a")
  return OutputCollector.cancelTimer("b")
})
`

const ways = [
  { way: "git", source: `git+file://${clone}`, effects: [lowest, newest] },
  { way: "tarballs", source: tarball("cli"), effects: [newest, lowest] },
]

describe.concurrent("an empty project", () => {
  it.each(ways.flatMap((way) => nodes.map((node, index) => ({ ...way, ...node, effect: way.effects[index] }))))(
    "gets the command and the library from $way, on Node $major, beside Effect $effect",
    async ({ effect, major, node, source }) => {
      const project = projectOn(node)
      const { folder, read, run } = project
      await run("npm", "install", "--save-exact", `effect@${effect}`)
      await run("npm", "install", source)
      expectNothingCompiled(project)
      expect(Object.keys(project.installed()).filter((path) => /redis|undici$/.test(path))).toEqual([])
      // By its path first: npx would look in the registry for a command that is missing.
      expect(await run("node_modules/.bin/weir", "--version")).toBe(`weir v${version}\n`)
      expect(await run("npx", "weir", "demo", "--events", "2000")).toContain("what the generator expected")

      // The new project takes this one's place, so that npm finds Weir installed and need not fetch it again.
      await run("node_modules/.bin/weir", "init", "../new")
      cpSync(join(folder, "../new"), folder, { recursive: true })
      cpSync(join(import.meta.dirname, "main.ts"), join(folder, "main.ts"))
      await run("npm", "pkg", "set", `dependencies.effect=${effect}`, `devDependencies.@effect/vitest=${effect}`)
      await run("npm", "install")
      expect(JSON.parse(read("node_modules/effect/package.json")).version).toBe(effect)
      expectOneCopyAndNoneFromRegistry(project)

      await run("npm", "start")
      expect(read("alerts.jsonl")).toBe(ALERTS)
      expect(await run("npm", "test")).toContain("1 passed")
      await run("node_modules/.bin/tsc")
      await run("node", major < 24 ? "dist/main.js" : "main.ts")
      expect(read("program.jsonl")).toBe(ALERTS)

      // An editor uses the patched `tsc`, so that must find a forgotten `yield*` too.
      await run("npm", "run", "typecheck")
      writeFileSync(join(folder, "slips.ts"), SLIPS)
      for (const check of ["npm run typecheck", "node_modules/.bin/tsc --noEmit"]) {
        expect(await run("sh", "-c", `! ${check}`)).toMatch(
          /slips\.ts\(4,.*floatingEffect.*\n.*slips\.ts\(5,.*returnEffectInGen/,
        )
      }
    },
  )

  it("gets a library beside the newest Effect, with no conflict", async () => {
    const project = projectOn(process.execPath)
    await project.run("npm", "install", "--save-exact", `effect@${newest}`)
    await project.run("npm", "install", tarball("core"))
    expectOneCopyAndNoneFromRegistry(project)
    expect(JSON.parse(project.read("node_modules/effect/package.json")).version).toBe(newest)
  })

  it("takes a later commit from git over the one that it has", async () => {
    const { read, run } = projectOn(process.execPath)
    const later = join(scratch, "later")
    await shell(scratch)("git", "clone", "--quiet", clone, later)
    await run("npm", "install", `git+file://${later}`)
    appendFileSync(join(later, "README.md"), "A later commit.\n")
    await commitAll(later)
    await run("npm", "install", `git+file://${later}`)
    expect(read("node_modules/weir/README.md")).toContain("A later commit.")
    expect(await run("node_modules/.bin/weir", "demo", "--events", "200")).toContain("what the generator expected")
  })

  it("refuses to run tarballs that were packed apart, until all are installed", async () => {
    const { folder, run } = projectOn(process.execPath)
    const own = join(folder, "../tarballs")
    cpSync(join(scratch, "tarballs"), own, { recursive: true })
    const files = readdirSync(own).map((name) => join(own, name))
    await run(
      "npm",
      "install",
      files.find((file) => file.includes("weir-cli-"))!,
    )
    for (const file of files) repack(file, file, (manifest) => ({ ...manifest, weirBuild: "later" }))
    await run(
      "npm",
      "install",
      files.find((file) => file.includes("weir-cli-"))!,
    )
    await expect(run("node_modules/.bin/weir", "--version")).rejects.toThrow(/not packed together.*@weir\/core/)
    await run("npm", "install", ...files)
    expect(await run("node_modules/.bin/weir", "--version")).toBe(`weir v${version}\n`)
  })

  it("passes a pipeline test with only core, runtime and testing, and has no driver", async () => {
    const project = projectOn(process.execPath)
    const template = join(repository, "apps/cli/template")
    cpSync(template, project.folder, { recursive: true })
    cpSync(join(template, "_package.json"), join(project.folder, "package.json"))
    await project.run("npm", "install", ...["core", "runtime", "testing"].map(tarball))

    expect(await project.run("npm", "test")).toContain("1 passed")
    expectOneCopyAndNoneFromRegistry(project)
    expect(readdirSync(join(project.folder, "node_modules/@weir"))).toEqual([
      "core",
      "runtime",
      "spec",
      "testing",
      "yson",
    ])
    expect(Object.keys(project.installed()).filter((path) => /sql|kafka|grpc|ytsaurus/.test(path))).toEqual([])
  })
})
