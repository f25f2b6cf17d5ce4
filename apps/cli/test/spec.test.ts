import { describe, expect, it } from "@effect/vitest"
import { totalsConfig, totalsFiles } from "./totals.ts"
import { workspace } from "./weir.ts"

describe("weir spec", () => {
  it("shows a fragment as JSON, under upstream's names and with exact integers", async () => {
    const fragment = totalsConfig.replace("add = {", "add = {parameters = {limit = 18446744073709551615u};")
    const json = await workspace({ "f.yson": fragment }).ok("spec", "show", "f.yson", "--json")
    expect(JSON.parse(json).spec.computations.add.external_state_managers).toEqual({
      "/spent": { parameters: { path: "//shop/spent" } },
    })
    expect(json).toMatch(/"limit": ?18446744073709551615\b/)
  })

  it("lists every problem with its place, and exits with 1", async () => {
    const wrong = totalsConfig.replace("input_stream_ids = [payment]", "input_stream_ids = [paymnt]")
    const { weir } = workspace({ "f.yson": wrong.replace("farm_hash(user)", "farm_hash(usr)") })
    const { code, stdout } = await weir("spec", "check", "f.yson")
    expect(code).toBe(1)
    expect(stdout).toMatch(/^f\.yson:9:25: error: .*"paymnt"/m)
    expect(stdout).toMatch(/^f\.yson:12:\d+: error: .*"usr"/m)
  })

  it("passes a config with only warnings, until the code is held against it", async () => {
    const { ok, weir } = workspace({ ...totalsFiles(), "f.yson": totalsConfig.replace('"/spent"', '"/other"') })
    expect(await ok("spec", "check", "f.yson")).toContain("warning:")
    const outcome = await weir("spec", "check", "f.yson", "--pipeline", "app")
    expect(outcome).toMatchObject({ code: 1, stdout: expect.stringMatching(/error: .*"\/spent"/) })
  })
})
