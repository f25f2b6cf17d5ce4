import { readFileSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { Column, Computation, FlowStreams, Pipeline, Resource } from "@weir/core"
import { Check, Config } from "@weir/spec"
import { Yson } from "@weir/yson"
import { Effect, Layer } from "effect"
import { noSharedData, sharedData } from "../../../test-support/files.ts"
import { Launcher } from "../src/index.ts"

const count = Computation.make("count", {
  inputs: [FlowStreams.typed("event", { id: Column.String })],
  outputs: [FlowStreams.typed("total", { id: Column.String, total: Column.Int64 })],
  onMessage: () => Effect.void,
})

const FLOW = "NYT::NFlow::"
const MANAGER = `${FLOW}NCompanion::TCompanionManager`
const KEY = '[{name=hash; type=uint64; expression="farm_hash(id)"}; {name=id; type=string}]'
const SHIPPED = { entrypoint: { executable: "./node", args: ["code.mjs"] }, files: { node: "/local/node" } }

const text = ({ top = "", fields = "", others = "", resources = "", key = KEY, attributes = "" }) => `${attributes}{
  spec={resources={${resources}}; computations={
    reader={computation_class_name="${FLOW}TSwiftPassthroughOrderedSourceComputation"; output_stream_ids=[event];
      source_streams={feed={source_class_name="${FLOW}TRandomSource"}}};
    count={computation_class_name="${FLOW}NCompanion::TTransformCompanionComputation";
      input_stream_ids=[event]; output_stream_ids=[total]; group_by_schema=${key};
      ${fields}};
    ${others}}};
  ${top}}`

const launching = (parts, options = {}) =>
  Effect.flatMap(Config.parse(text(parts), { file: "p.yson" }), (config) =>
    Launcher.complete(Pipeline.make("counts", { computations: [count] }), config, { ...SHIPPED, ...options }),
  )

const launch = (parts = {}, options = {}) => {
  const done = Effect.runSync(launching(parts, options))
  return { ...done, ...JSON.parse(Config.toJson(done.config)) }
}

const refusal = (parts) => Effect.runSync(Effect.flip(launching(parts))).message

const manager = (parameters: string, className = MANAGER) =>
  `{resource_class_name="${className}"; parameters={${parameters}}}`

describe("Launcher.complete", () => {
  it("makes a config for the engine into one that a cluster finds no fault with", () => {
    const { spec, vanilla, config, warnings } = launch({}, { cluster: "c", path: "//p", pool: "dev", workers: 3 })
    expect([...warnings, ...Check.check(config)]).toEqual([])
    expect(spec.resources).toEqual({
      CompanionManager: { resource_class_name: MANAGER, parameters: { entrypoint: SHIPPED.entrypoint } },
    })
    expect(spec.computations.count.required_resource_ids).toEqual({
      CompanionManager: { worker: true, controller: false },
    })
    expect(spec.computations.reader.required_resource_ids).toBeUndefined()
    expect(config.value.spec.streams.total.schema.columns.map(({ name }) => name)).toEqual(["id", "total"])
    expect(vanilla).toEqual({
      enable: true,
      pool: "dev",
      worker: { count: 3, port_count: 4, local_files: SHIPPED.files },
    })
  })

  it("changes nothing the second time", () => {
    const { config } = launch()
    const again = Effect.runSync(Launcher.complete(Pipeline.make("counts", { computations: [count] }), config, SHIPPED))
    expect(Config.toYson(again.config)).toBe(Config.toYson(config))
  })

  it("keeps attributes, unsigned integers, bytes and unknown fields", () => {
    const odd = '<a=1>{big=18446744073709551615u; small=1u; bytes="\\xFF\\x00"; none=#; real=1.}'
    const { config } = launch({ attributes: "<origin=x>", top: `later=${odd}`, key: `<strict=%false>${KEY}` })
    expect(Yson.equals(config.document.get("later")!, Yson.parseUnsafe(odd))).toBe(true)
    expect(Config.toYson(config)).toMatch(/^<\s*"origin" = "x"[^]*"group_by_schema" = <\s*"strict" = %false/)
  })

  it.each(["type=uint64", "type=uint64; required=%false", "type_v3={type_name=optional; item=uint64}"])(
    "requires a hash that is written as %s",
    (type) => {
      const key = KEY.replace("type=uint64", type)
      const fields = `external_state_joiners={"/j"={parameters={path="//j"}; join_on={key_schema_override=${key}}}}`
      const { spec, config } = launch({ key, fields }, { cluster: "c", path: "//p", pool: "dev" })
      expect(Check.check(config)).toEqual([])
      const { group_by_schema, external_state_joiners } = spec.computations.count
      for (const columns of [group_by_schema, external_state_joiners["/j"].join_on.key_schema_override]) {
        expect(columns.map(({ required }) => required)).toEqual([true, undefined])
      }
    },
  )

  it("turns a Java manager into the generic one, under its own id", () => {
    const java = manager(
      'main_class=M; classpath=c; jdk_bin_path=j; timeout="1m"',
      `${FLOW}NCompanion::TJavaCompanionManager`,
    )
    const { spec } = launch({ resources: `jvm=${java}` })
    expect(spec.resources).toEqual({
      jvm: { resource_class_name: MANAGER, parameters: { timeout: "1m", entrypoint: SHIPPED.entrypoint } },
    })
    expect(spec.computations.count.required_resource_ids.jvm.alias).toBe("CompanionManager")
  })

  it("makes a companion resource depend on the manager", () => {
    const { spec } = launch({ resources: `db=${manager("", `${FLOW}NCompanion::TCompanionResource`)}` })
    expect(Object.keys(spec.resources.db.dependencies)).toEqual(["CompanionManager"])
  })

  it("keeps from the controller every resource that needs the companion", () => {
    const resources = `db=${manager("companion_resource_class=Db", `${FLOW}NCompanion::TCompanionResource`)};
      outer={resource_class_name=Own; dependencies={inner={}}}; inner={resource_class_name=Own; dependencies={db={}}};
      apart={resource_class_name=Own}`
    const pipeline = Pipeline.make("counts", { computations: [count] }).pipe(
      Pipeline.provideResource(Resource.make("Db", { layer: () => Layer.empty })),
    )
    const given = Effect.runSync(
      Config.parse(text({ resources, fields: "required_resource_ids={db={}; outer={}; apart={}}" })),
    )
    const { config } = Effect.runSync(Launcher.complete(pipeline, given, SHIPPED))
    expect(JSON.parse(Config.toJson(config)).spec.computations.count.required_resource_ids).toEqual({
      CompanionManager: { worker: true, controller: false },
      db: { controller: false },
      outer: { controller: false },
      apart: {},
    })
  })

  it("takes arguments with no executable as flags for Node, and keeps the environment", () => {
    const { spec } = launch({ resources: `CompanionManager=${manager('entrypoint={args=["--flag"]; env={A=b}}')}` })
    expect(spec.resources.CompanionManager.parameters.entrypoint).toEqual({
      executable: "./node",
      args: ["--flag", "code.mjs"],
      env: { A: "b" },
    })
  })

  it("ships nothing, and starts no operation, for a config with its own entrypoint", () => {
    const done = launch({ resources: `CompanionManager=${manager('entrypoint={executable="/app/run"}')}` })
    expect(done.spec.resources.CompanionManager.parameters.entrypoint).toEqual({ executable: "/app/run" })
    expect([done.shipsFiles, done.vanilla]).toEqual([false, undefined])
  })

  it.each([
    ["worker={count=2; port_count=0}", 0],
    ["worker={count=2; port_count=2u}", 4],
    ["worker={count=2; port_count=3}", 3],
    ["worker={count=2; port_count=9}", 9],
    ["worker={count=2}; network_project=n", undefined],
  ])("leaves a port for the companion with %s", (fields, ports) => {
    const { worker } = launch({ top: `vanilla={enable=%true; ${fields}}` }).vanilla
    expect([worker.count, worker.port_count]).toEqual([2, ports])
  })

  it("accepts what only a cluster can run", () => {
    const { spec } = launch({
      key: KEY.replace("farm_hash(id)", "uint64(length(id))"),
      fields: 'external_state_managers={"/own"={class_name="NMine::TManager"}}',
      others: `native={computation_class_name="NMine::TScore"; input_stream_ids=[total]; output_stream_ids=[score]; group_by_schema=${KEY}}`,
      top: 'dynamic_spec={computations={count={skip_if_expression="id = \\"\\""}}}',
    })
    expect(Object.keys(spec.streams)).toEqual(["event", "total"])
  })

  it.each([
    [{ top: "vanilla={enable=%false}" }, /^p\.yson:9:\d+: error: With vanilla off/],
    [{ top: "path=a; path=b" }, /^p\.yson:9:\d+: error: The key "path" is repeated/],
    [{ top: "vanilla=5" }, /^p\.yson:9:\d+: error: /m],
    [{ fields: "required_resource_ids=[CompanionManager]" }, /^p\.yson:7:\d+: error: /m],
    [{ key: KEY.replace("farm_hash(id)", "farm_hash(di)") }, /^p\.yson:6:\d+: error: .*"di"/m],
    [
      {
        others: `more={computation_class_name="${FLOW}NCompanion::TSwiftMapCompanionComputation"; input_stream_ids=[total]}`,
      },
      /^p\.yson:8:5: error: The pipeline has no code for "more"/m,
    ],
  ])("refuses %o, at its place in the user's file", (parts, message) => {
    expect(refusal(parts)).toMatch(message)
  })

  it.skipIf(noSharedData)("completes Flow's own config of the Java click join", async () => {
    const { default: pipeline } = await import("../../../apps/examples/wait-click-join/pipeline.ts")
    const given = Effect.runSync(Config.parse(readFileSync(sharedData("specs", "java-wait_click_join.yson"))))
    const { config } = Effect.runSync(Launcher.complete(pipeline, given, SHIPPED))
    expect(Config.toYson(config)).not.toMatch(/java/i)
    expect(config.document.get("dynamic_spec")).toEqual(given.document.get("dynamic_spec"))
    expect(Check.check(config).filter(({ severity }) => severity === "error")).toEqual([])
  })
})
