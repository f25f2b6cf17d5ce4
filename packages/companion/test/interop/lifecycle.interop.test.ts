import { execFileSync } from "node:child_process"
import { copyFileSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { Yson } from "@weir/yson"
import { repository, scratchFolder } from "../../../../test-support/files.ts"
import { type Entrypoint, noSdk, pythonCompanion, runClient, weir, weirCompanion, withCompanion } from "./peers.ts"

const example = join(repository, "apps/examples/wait-click-join")

const T = 1_700_000_000
const row = (hit_payload: string | null, show_time: number | null, click_time: number | null) => ({
  hit_payload,
  show_time,
  click_time,
})
const timerOf = (hitId: string, wait = 10) => [hitId, T + wait, T]

/** The answers to the steps of `python/lifecycle.py`. */
const life = (pid: number, jfr: object) => ({
  info: { status: "RS_OK", computations: { join: "join" }, pid },
  "no jobs": { status: "RS_OK", jobs: [], pid },
  "unknown job": "RS_JOB_NOT_FOUND",
  healing: { timers: [timerOf("a")], outputs: [], table: { a: row("échecs", null, null) } },
  "healed job": { timers: [timerOf("a")], outputs: [], table: { a: row("échecs", T + 1, null) } },
  put: "RS_OK",
  "both jobs": { status: "RS_OK", jobs: ["healed", "put"], pid },
  messages: {
    timers: [timerOf("a"), timerOf("b")],
    outputs: [],
    table: { a: row("échecs", T + 1, T + 4), b: row(null, T + 2, null) },
  },
  timers: {
    timers: [],
    outputs: [{ hit_id: "a", hit_time: T, is_click: true, ...row("échecs", T + 1, T + 4) }],
    table: {},
  },
  "put again": "RS_OK",
  "new spec": { timers: [timerOf("c", 60)], outputs: [], table: { c: row(null, T + 30, null) } },
  remove: "RS_OK",
  "remove again": "RS_OK",
  "removed job": "RS_JOB_NOT_FOUND",
  "one job": { status: "RS_OK", jobs: ["healed"], pid },
  "unknown resource": { status: "RES_RESOURCE_NOT_FOUND", code: 1, message: expect.stringContaining("NoSuchClass") },
  jfr,
})

const NO_RECORDER = { status: "RS_ERROR", message: expect.stringContaining("Flight Recorder") }

const expectWholeLife = (entrypoint: Entrypoint, jfr: object) =>
  withCompanion(entrypoint, async ({ port, pid }) =>
    expect(await runClient("lifecycle.py", port)).toEqual(life(pid, jfr)),
  )

const mapAt = (node: Yson.Value, ...path: Array<string>) =>
  path.reduce((map, name) => map.get(name) as Yson.Dictionary, node as Yson.Dictionary)

describe.skipIf(noSdk)("a client on the official Python stubs drives a job through its whole life", () => {
  it("with weir companion", () => expectWholeLife(weirCompanion(example), NO_RECORDER))

  it("with the official companion, which answers alike but for GetJfr", () =>
    expectWholeLife(pythonCompanion("join_companion.py"), { grpcStatus: "UNIMPLEMENTED" }))

  it("with what weir deploy ships, started in an empty folder from the entrypoint of a config that checks", async () => {
    const [out, sandbox] = [scratchFolder(), scratchFolder()]
    const run = (...args: Array<string>) => execFileSync(process.execPath, [weir, ...args], { cwd: out, stdio: "pipe" })
    const configFile = join(out, run("deploy", example, "--dry-run").toString().trim())
    run("spec", "check", configFile)

    const config = Yson.parseUnsafe(readFileSync(configFile))
    for (const [name, path] of mapAt(config, "vanilla", "worker", "local_files")) {
      copyFileSync(path as string, join(sandbox, name))
    }
    rmSync(out, { recursive: true })
    expect(readdirSync(sandbox)).toEqual(["weir-companion.mjs", "weir-node"])

    const written = mapAt(config, "spec", "resources", "CompanionManager", "parameters", "entrypoint")
    const entrypoint = { executable: written.get("executable") as string, args: written.get("args") as Array<string> }
    await expectWholeLife({ ...entrypoint, cwd: sandbox }, NO_RECORDER)
  })
})
