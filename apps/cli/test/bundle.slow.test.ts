import { chmodSync, cpSync, mkdirSync, readdirSync, realpathSync, statSync, symlinkSync, truncateSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { describe, expect, it } from "@effect/vitest"
import { repository } from "../../../test-support/files.ts"
import { FILE_FLAGS, RUN, TOTALS, totalsCode, totalsFiles } from "./totals.ts"
import { script, workspace } from "./weir.ts"

const cli = join(repository, "apps/cli")

/** Prints whether Effect's code runs from the bundle. */
const WHERE = 'console.log(Effect.runSync(Effect.sync(() => new Error().stack.includes("bundle.js"))))'

const run = (command = script): string =>
  `"${process.execPath}" "${command}" run app --store memory: ${FILE_FLAGS.join(" ")}`

describe("the bundle of weir run", () => {
  it("gives libraries its own modules, also through require and through modules that are not in it", async () => {
    const top = `
      import * as FromLibrary from "modern"
      import required from "legacy"
      import { Config } from "@weir/spec"
      import { Engine } from "@weir/runtime"
      import * as HttpClient from "effect/http/HttpClient"
      const { run } = await import("@weir/runtime/Engine")
      const isOwn = (key) => Object.getPrototypeOf(key) === Object.getPrototypeOf(Context.Service("own"))
      console.log(FromLibrary.gen === Effect.gen, required.gen === Effect.gen, run === Engine.run)
      console.log(isOwn(HttpClient.HttpClient), isOwn(required.SqlClient), required.load === Config.load)
      ${WHERE}`
    const { ok, path, read } = workspace(
      {
        ...totalsFiles(totalsCode({ top })),
        "app/node_modules/modern/package.json": '{ "type": "module", "main": "index.js" }',
        "app/node_modules/modern/index.js": 'export { gen } from "effect/Effect"',
        "app/node_modules/legacy/index.js": `module.exports = {
          SqlClient: require("effect/sql/SqlClient").SqlClient,
          gen: require("effect").Effect.gen,
          load: require("@weir/spec/Config").load,
        }`,
      },
      { newProcesses: true },
    )
    for (const name of ["effect", "@weir"])
      symlinkSync(join(cli, "node_modules", name), path(`app/node_modules/${name}`))
    expect(await ok(...RUN)).toBe("true true true\ntrue true true\ntrue\n")
    expect(read("out.jsonl")).toBe(TOTALS)
  })

  it.each([
    ["the handler", "OutputCollector.addMessage(Total, { user, total: 1n })"],
    [
      "a function of Effect's",
      "Option.getOrElse(Option.none(), () => OutputCollector.addMessage(Total, { user, total: 1n }))",
    ],
  ])("finds a forgotten write that comes from %s", async (_, inHandler) => {
    const code = totalsCode({ top: 'import { Option } from "effect"', inHandler })
    const { stderr } = await workspace(totalsFiles(code), { newProcesses: true }).weir(...RUN)
    expect(stderr).toMatch(/pipeline\.ts:14:5: the Effect of .* is made here and never run/)
  })

  it("serves a worker thread too", async () => {
    const dist = (file: string): string => JSON.stringify(pathToFileURL(join(cli, "dist", file)))
    const { shell } = workspace({
      ...totalsFiles(totalsCode({ top: `${WHERE}\nexport { Engine } from "@weir/runtime"` })),
      "main.mjs": 'new (await import("node:worker_threads")).Worker("./worker.mjs")',
      "worker.mjs": `
        await (await import(${dist("loader/bundle/loadBundle.js")})).loadBundle()
        const { loadModule } = await import(${dist("loader/loadPipeline.js")})
        const { run } = await import(${dist("../../../packages/runtime/dist/Engine.js")})
        const { Engine } = await (await import("effect/Effect")).runPromise(loadModule("app/pipeline.ts"))
        console.log(Engine.run === run)`,
    })
    expect(await shell(`"${process.execPath}" main.mjs`)).toMatchObject({ code: 0, stdout: "true\ntrue\n" })
  })

  it("is kept until it is damaged, a module changes or another Effect is installed", async () => {
    const top = `${WHERE}\nconsole.log(Effect.edition)`
    const { path, read, shell, write } = workspace(totalsFiles(totalsCode({ top })))
    for (const name of ["bin", "dist", "package.json"])
      cpSync(join(cli, name), path(`cli/${name}`), { recursive: true })
    const effect = realpathSync(join(cli, "node_modules/effect"))
    mkdirSync(path("cli/node_modules"))
    for (const name of ["@weir", "effect", "esbuild"]) {
      symlinkSync(join(cli, "node_modules", name), path(`cli/node_modules/${name}`))
    }
    const start = async (): Promise<string> =>
      (await shell(`rm -f out.jsonl; XDG_CACHE_HOME="${path("cache")}" ${run("cli/bin/weir.js")}`)).stdout
    const file = (): string => path(`cache/weir/${readdirSync(path("cache/weir"))[0]}`)
    const madeAt = (): number => statSync(file()).mtimeMs

    expect(await start()).toBe("true\nundefined\n")
    const first = madeAt()
    await start()
    expect(madeAt()).toBe(first)

    truncateSync(file(), 1000)
    expect(await start()).toBe("true\nundefined\n")
    expect(statSync(file()).size).toBeGreaterThan(1000)

    write("cli/dist/program.js", `${read("cli/dist/program.js")}\nconsole.log("changed")`)
    expect(await start()).toBe("changed\ntrue\nundefined\n")

    write(
      "newer/package.json",
      JSON.stringify({ name: "effect", type: "module", exports: { ".": "./index.js", "./*": "./dist/*.js" } }),
    )
    write(
      "newer/index.js",
      `export * from "./dist/index.js"\nimport * as own from "./dist/Effect.js"\nexport const Effect = { ...own, edition: new Error().stack.includes("bundle.js") ? 2 : 0 }`,
    )
    symlinkSync(join(effect, "dist"), path("newer/dist"))
    await shell("ln -sfn ../../newer cli/node_modules/effect")
    expect(await start()).toBe("changed\ntrue\n2\n")
  })

  it.each([
    ["another user could write to the cache", 'XDG_CACHE_HOME="$PWD/open"'],
    ["the cache cannot be made", 'XDG_CACHE_HOME="$PWD/in.csv"'],
    ["a module is preloaded", "NODE_OPTIONS=--import=node:os"],
    ["it is turned off", "WEIR_NO_CACHE=1"],
  ])("is not used if %s", async (_, setting) => {
    const { path, read, shell } = workspace(totalsFiles(totalsCode({ top: WHERE })))
    mkdirSync(path("open"))
    chmodSync(path("open"), 0o777)
    expect(await shell(`${setting} ${run()}`)).toMatchObject({ code: 0, stdout: "false\n" })
    expect(read("out.jsonl")).toBe(TOTALS)
    expect(readdirSync(path("open"))).toEqual([])
  })
})
