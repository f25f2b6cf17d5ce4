import { describe, expect, it } from "@effect/vitest"
import { workspace } from "./weir.ts"

describe("the command line", () => {
  it("prints help on standard output when asked", async () => {
    const { code, stdout, stderr } = await workspace().weir("run", "--help")
    expect([code, stderr]).toEqual([0, ""])
    expect(stdout).toContain("--input STREAM=FILE")
  })

  it.each([
    ["run app --stor s.db", /--stor .*Did you mean: --store\n.*\n.*weir run --help/],
    ["table get //t", /Missing required argument: KEY/],
    ["run app --batch-size 0", /a number above 0/],
    ["run app --input in.csv", /--input takes STREAM=FILE/],
    ["run app --input a=x.csv --output b=./x.csv", /both an input and an output/],
  ])("refuses `%s` with exit code 2 and nothing on standard output", async (command, message) => {
    const outcome = await workspace().weir(...command.split(" "))
    expect(outcome).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(message) })
  })
})
