import { describe, expect, it } from "@effect/vitest"
import { Computation, Pipeline } from "@weir/core"
import { Effect } from "effect"
import { Check, Cluster } from "../src/index.ts"
import { flow, joiner, load, manager, pipeline, tuning } from "./checking.ts"

const ofClass = (name: string) => `computation_class_name=${flow(name)}`
const swiftMap = ofClass("NCompanion::TSwiftMapCompanionComputation")
const joins = (fields = "") => `external_state_joiners={"/j"=${joiner(fields)}}`
const STATE_JOINER = 'state_joiners={"/s"={computation_id=count; state_name="/s"}}'

describe("Cluster.warnings", () => {
  it.each([
    ["state_joiners", { count: STATE_JOINER }, "internal state"],
    ["auto_preload", { count: joins("auto_preload=%false") }, "on demand"],
    ["/j", { count: joins(`class_name=${flow("TStaticTableKeyVisitorJoiner")}`) }, "cannot use the class"],
    ["/j", { count: joins(`class_name=${flow("NProfileState::TProfileStateJoiner")}`) }, "open-source"],
    [
      "/m",
      { count: `external_state_managers={"/m"={class_name=${flow("NProfileState::TProfileStateManager")}}}` },
      "open-source",
    ],
    [
      "miss_ttl",
      { count: joins(), dynamic: tuning('external_state_joiners={"/j"={parameters={cache={miss_ttl=5}}}}') },
      "only Weir's engine",
    ],
    ["function_ids", { count: "parameters={function_ids=[a]}" }, "cannot serve"],
    ["timer_streams", { class: swiftMap, count: "timer_streams={timer={}}" }, "Swift"],
    ["internal_states", { class: swiftMap, count: "parameters={internal_states=[s]}" }, "Swift"],
    [
      "external_state_managers",
      { class: swiftMap, count: `external_state_managers={"/m"=${manager("//m")}}` },
      "Swift",
    ],
    [
      "external_state_joiners",
      { readerClass: flow("NCompanion::TSwiftOrderedSourceCompanionComputation"), reader: joins() },
      "Swift",
    ],
  ])("names %s, which a check for the engine does not", (field, parts, text) => {
    const config = load(pipeline(parts))
    expect(Cluster.warnings(config)).toMatchObject([
      { severity: "warning", path: expect.arrayContaining([field]), message: expect.stringContaining(text) },
    ])
    expect(Check.check(config, { engine: true }).filter(({ message }) => message.includes("On a cluster"))).toEqual([])
  })

  it("has nothing against a transform with state and timers", () => {
    const count = `${joins()}; timer_streams={timer={}}; parameters={internal_states=[s]}`
    expect(Cluster.warnings(load(pipeline({ count })))).toEqual([])
  })

  it("leaves a C++ computation alone, unless TypeScript code has its id", () => {
    const config = load(pipeline({ class: "computation_class_name=TMine", count: STATE_JOINER }))
    const code = Computation.make("count", { inputs: [], onMessage: () => Effect.void })
    expect(Cluster.warnings(config)).toEqual([])
    expect(Cluster.warnings(config, Pipeline.make("p", { computations: [code] }))).toMatchObject([
      { message: expect.stringContaining('the TypeScript code of "count" never runs') },
    ])
  })
})
