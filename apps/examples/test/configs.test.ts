import { existsSync, readdirSync } from "node:fs"
import { expect, it } from "@effect/vitest"
import { Config, Problem } from "@weir/spec"
import { Planner } from "@weir/spec/unstable"
import * as Effect from "effect/Effect"
import { example } from "./support.ts"

const names = readdirSync(example(".")).filter((name) => existsSync(example(`${name}/pipeline.yson`)))

it.each(names)("the config of %s fits its code, with no warning", async (name) => {
  const { default: pipeline } = await import(example(`${name}/pipeline.ts`))
  const config = await Effect.runPromise(Config.load(example(`${name}/pipeline.yson`)))
  expect(Planner.check(pipeline, config).map(Problem.format)).toEqual([])
})
