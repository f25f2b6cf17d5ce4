import { mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, describe, expect, it } from "@effect/vitest"
import { vi } from "vitest"
import { makeRunner } from "../src/measurements/engines.ts"
import { measureEffects } from "../src/measurements/effects.ts"
import { ROUNDS_VARIABLE } from "../src/pipelines/threads/arithmetic.ts"
import { nodeLoop } from "../src/systems/nodeLoop.ts"
import type { System } from "../src/systems/System.ts"
import { weir } from "../src/systems/weir.ts"
import { weirProgram } from "../src/systems/weirProgram.ts"
import { ENGINE_WORKLOADS, inputOf, visitInput } from "../src/workloads.ts"

const folder = mkdtempSync(join(tmpdir(), "weir-bench-"))
afterAll(() => rmSync(folder, { recursive: true }))

describe("the benchmark", () => {
  it.each(ENGINE_WORKLOADS)("gets the same rows from Weir and from a plain loop on %s", async (workload) => {
    const runOnce = makeRunner(folder)
    for (const system of [weir, nodeLoop]) await runOnce(system, inputOf(folder, workload, 2000))
    expect(readFileSync(join(folder, "output/rows.jsonl"), "utf8")).not.toBe("")
  })

  it("gets the same rows from a program that calls the engine", async () => {
    const runOnce = makeRunner(folder)
    for (const system of [nodeLoop, weirProgram]) await runOnce(system, inputOf(folder, "click-join", 2000))
  })

  it.each([
    ["threads", 500],
    ["nexmark-q13", 460],
  ] as const)("gets a row for each row that %s reads", async (workload, rows) => {
    vi.stubEnv(ROUNDS_VARIABLE, "10")
    await makeRunner(folder)(weir, inputOf(folder, workload, 500))
    expect(readFileSync(join(folder, "output/rows.jsonl"), "utf8").trim().split("\n")).toHaveLength(rows)
  })

  it("fails when a system gives other rows", async () => {
    const idle: System = { ...nodeLoop, name: "idle", prepare: async () => [process.execPath, "--eval", "0"] }
    const runOnce = makeRunner(folder)
    const input = inputOf(folder, "counter", 100)
    await runOnce(nodeLoop, input)
    await expect(runOnce(idle, input)).rejects.toThrow("idle gave 0 rows")
  })

  it("gets the right counts from a handler with either kind of effect", async () => {
    const figures = await measureEffects({
      events: 20_000,
      runs: 1,
      parallelism: undefined,
      baseline: undefined,
      inputs: folder,
      scratch: folder,
    })
    expect(figures.map(({ value }) => value > 0)).toEqual([true, true, true])
  })

  it.each([1, 333, 500, 1000])("generates 1,000 visits by exactly %i users", (users) => {
    const lines = readFileSync(join(visitInput(folder, 1000, users).folder, "visit.jsonl"), "utf8")
      .trim()
      .split("\n")
    expect([lines.length, new Set(lines).size]).toEqual([1000, users])
  })
})
