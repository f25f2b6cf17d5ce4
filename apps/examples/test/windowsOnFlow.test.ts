// The examples of windows and joins, with the configs that were written for them, on a small Flow cluster.
import { Config } from "@weir/spec"
import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { runOnEngine } from "../../../packages/companion/test/worker/engine.ts"
import { runOnFlow } from "../../../packages/companion/test/worker/FlowCluster.ts"
import { example, range } from "./support.ts"

const START = 1_714_557_600

const linesOf = (rowAt: (index: number) => object): Array<string> =>
  range(40).map((index) => JSON.stringify(rowAt(index)))

const hit = (index: number) => ({ hit_id: `hit ${index}`, hit_time: START + index })

const INPUTS = {
  sessions: {
    view: linesOf((index) => ({
      user: `user ${index % 3}`,
      time: START + 2000 * Math.floor(index / 8) - ((7 * index) % 50),
    })),
  },
  "short-click-join": {
    hit: linesOf((index) => ({ ...hit(index), hit_payload: "banner" })),
    action: linesOf((index) => ({
      ...hit(index - (index % 2)),
      action_time: START + index + (index % 5),
      is_click: index % 4 === 1,
    })),
  },
}

it.each(Object.entries(INPUTS))("%s gives the engine's rows as a companion", async (name, inputs) => {
  const { default: pipeline } = await import(example(`${name}/pipeline.ts`))
  const config = await Effect.runPromise(Config.load(example(`${name}/pipeline.yson`)))
  const { outputs } = await runOnEngine(pipeline, inputs, config)
  expect(Object.values(outputs).flat().length).toBeGreaterThan(10)
  expect((await runOnFlow(pipeline, inputs, { config })).outputs).toEqual(outputs)
})
