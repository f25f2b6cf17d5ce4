import { readdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { LogicalType, TableSchema } from "@weir/core"
import { Yson } from "@weir/yson"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { noSharedData, scratchFolder, sharedData } from "../../../test-support/files.ts"
import { Check, Config, Model, SpecError } from "../src/index.ts"
import { Problems } from "../src/unstable.ts"
import { flow, load, pipeline } from "./checking.ts"

const failureOf = (effect: Effect.Effect<Config.Config, SpecError>): Promise<SpecError> =>
  Effect.runPromise(Effect.flip(effect))

describe("loading", () => {
  it("reads a file with a byte order mark", async () => {
    const file = join(scratchFolder(), "pipeline.yson")
    writeFileSync(file, `\uFEFF${pipeline()}`)
    const config = await Effect.runPromise(Config.load(file))
    expect(config.file).toBe(file)
    expect(Object.keys(config.value.spec.computations)).toEqual(["reader", "count"])
    expect(load("\uFEFFpath=p").value.path).toBe("p")
  })

  it("reads binary YSON", () => {
    const { document } = load(pipeline())
    expect(load(Yson.toBinary(document)).document).toEqual(document)
  })

  it("says that a file is missing, or is a folder", async () => {
    const folder = scratchFolder()
    const missing = join(folder, "missing.yson")
    expect((await failureOf(Config.load(missing))).message).toBe(`${missing}:1:1: error: There is no such file.`)
    expect((await failureOf(Config.load(folder))).message).toContain("This is a folder")
  })

  it("fails at the place where the text is not YSON", async () => {
    const error = await failureOf(Config.parse("{\n  spec = }", { file: "p.yson" }))
    expect(error).toBeInstanceOf(SpecError)
    expect(error.message).toMatch(/^p\.yson:2:10: error: /)
  })

  it("fails on a list", async () => {
    expect((await failureOf(Config.parse(" [1]"))).message).toMatch(/^1:2: error: A config is a map/)
  })

  it("R10: takes a fragment that starts at computations, as the manual writes one", () => {
    const config = load(`"computations" = {
  "join" = {
    "computation_class_name" = ${flow("NCompanion::TTransformCompanionComputation")};
    "group_by_schema" = [{name=hash; expression="farm_hash(id)"; type=uint64}; {name=id; type=string}];
    "external_state_managers" = {"/join-state" = {"parameters" = {"path" = "//state"}}};
  };
};`)
    const path = ["spec", "computations", "join", "external_state_managers"]
    const { external_state_managers, group_by_schema } = config.value.spec.computations.join
    expect(external_state_managers["/join-state"]).toEqual({
      external_state_manager_class_name: "NYT::NFlow::TSimpleExternalStateManager",
      auto_preload: true,
      parameters: new Map([["path", "//state"]]),
    })
    expect(TableSchema.format(group_by_schema)).toBe("(hash uint64 = farm_hash(id), id string)")
    expect(Problems.locate(config, path)).toEqual({ line: 5, column: 5 })
    expect(JSON.parse(Config.toJson(config))).toHaveProperty([...path, "/join-state", "parameters", "path"], "//state")
  })

  it("keeps a dynamic spec that stands beside a bare static one", () => {
    const config = load("{computations={a={}};\ndynamic_spec={computations={a={max_rows_per_batch=7}}}}")
    expect(config.value.dynamic_spec.computations.a.max_rows_per_batch).toBe(7)
    expect(Problems.locate(config, ["dynamic_spec"])).toEqual({ line: 2, column: 1 })
  })

  it("locates the deepest part of a path that was written", () => {
    const config = load("spec={\n computations={\n  a={input_stream_ids=[x;\n   y]}}}")
    const inputs = ["spec", "computations", "a", "input_stream_ids"]
    expect(Problems.locate(config, [...inputs, 1])).toEqual({ line: 4, column: 4 })
    expect(Problems.locate(config, ["spec", "computations", "a", "sinks", "s"])).toEqual({ line: 3, column: 3 })
  })
})

describe("the model", () => {
  it("has Flow's defaults", () => {
    const { spec, dynamic_spec } = load(pipeline({ count: "timer_streams={t={}}" })).value
    expect(spec.computations.count.timer_streams.t).toStrictEqual({
      time_type: "event_time",
      delay: Duration.zero,
      streams: undefined,
      streams_with_delays: undefined,
      deduplicate_equal_timestamps: true,
      swift: false,
    })
    expect(spec.computations.count.watermark_strategy.watermark_generator).toBeUndefined()
    expect(spec.computations.reader.watermark_strategy.watermark_generator?.out_of_orderness_bound).toEqual(
      Duration.zero,
    )
    expect(dynamic_spec.computations.count).toMatchObject({ max_rows_per_batch: 1000, max_bytes_per_batch: 10_485_760 })
    expect(Duration.toMillis(dynamic_spec.computations.count.batch_duration)).toBe(1000)
  })

  it("completes streams_dependency key by key", () => {
    const count = "timer_streams={t={}; u={}}; key_visitor_streams={v={}}; streams_dependency={u=[t]}"
    const { computations } = load(pipeline({ count })).value.spec
    expect(computations.count.streams_dependency).toEqual({ t: ["event"], u: ["t"], total: ["event", "t", "u"] })
    expect(computations.reader.streams_dependency).toEqual({ event: ["feed"] })
  })

  it("reads scalars in each of their spellings, and the default in place of a bad one", () => {
    const fields =
      'batch_duration=25; lease_check_period="25"; max_rows_per_batch=5u; max_bytes_per_batch="2Ki"; draining=true; max_keys_per_batch=#; timer_store_count_limit=many'
    const { count } = load(pipeline({ dynamic: `computations={count={${fields}}}` })).value.dynamic_spec.computations
    expect([count.batch_duration, count.lease_check_period].map(Duration.toMillis)).toEqual([25, 25_000])
    expect(count).toMatchObject({
      max_rows_per_batch: 5,
      max_bytes_per_batch: 2048,
      draining: true,
      max_keys_per_batch: undefined,
      timer_store_count_limit: 250_000,
    })
  })

  it("resolves class_name into the long field", () => {
    const { count } = load(pipeline({ count: 'external_state_joiners={"/j"={class_name=Mine}}' })).value.spec
      .computations
    expect(count.external_state_joiners["/j"].external_state_joiner_class_name).toBe("Mine")
  })

  it("takes any id as a key", () => {
    const { spec, dynamic_spec } = load("computations={__proto__={}}").value
    expect(Object.keys(spec.computations)).toEqual(["__proto__"])
    expect(Object.keys(dynamic_spec.computations)).toEqual(["__proto__"])
    expect(spec.computations.constructor).toBeUndefined()
  })

  it("is a Schema, which fails on every invalid value", () => {
    const decode = Schema.decodeSync(Model.RunnerConfig)
    const withTimer = (timer) =>
      Yson.parseUnsafe(`{spec={computations={a={computation_class_name=A; timer_streams={t=${timer}}}}}}`)
    const timerOf = ({ spec }) => spec.computations.a.timer_streams.t
    const value = decode(withTimer('{delay="1.5s"; streams=[a]}'))
    expect(timerOf(decode(Schema.encodeSync(Model.RunnerConfig)(value)))).toEqual(timerOf(value))
    expect(Duration.toMillis(timerOf(value).delay)).toBe(1500)
    expect(() => decode(withTimer("{delay=soon; swift=2}"))).toThrow(/"delay"[^]*"swift"/)
  })
})

describe("writing", () => {
  const config = load(
    pipeline({
      top: 'extra=<a=1>[18446744073709551615u; 1.0; "\\xff"; #]',
      source: `source_class_name=${flow("TRandomSource")}; parameters={finite=true}`,
      key: "group_by_schema=[{name=time; type=uint64; required=true}]",
      count: "allow_timer_self_dependency=1; worker_group=true; parameters={mine=false}; timer_streams={t={delay=25}}",
    }),
  )

  it("loses nothing in YSON", () => {
    expect(load(Config.toYson(config)).document).toEqual(config.document)
    expect(Yson.parseUnsafe(Config.toYson(load("<a=1>{spec={}}")))).toEqual(Yson.parseUnsafe("<a=1>{spec={}}"))
  })

  it("shows JSON as written, with exact integers and with booleans where one is meant", () => {
    const json = Config.toJson(config)
    const { reader, count } = JSON.parse(json).spec.computations
    expect(json).toContain("18446744073709551615")
    expect(reader.source_streams.feed.parameters.finite).toBe(true)
    expect(count.group_by_schema[0].required).toBe(true)
    expect(count).toMatchObject({
      allow_timer_self_dependency: true,
      worker_group: "true",
      parameters: { mine: "false" },
    })
    expect(count.timer_streams).toEqual({ t: { delay: 25 } })
  })

  it("merges defaults into JSON on request", () => {
    const { spec, dynamic_spec, extra } = JSON.parse(Config.toJson(config, { defaults: true }))
    expect(spec.computations.count.timer_streams.t).toMatchObject({ delay: 25, time_type: "event_time" })
    expect(spec.computations.count.streams_dependency.total).toEqual(["event", "t"])
    expect(dynamic_spec.computations.reader).toMatchObject({ batch_duration: "1s", empty_batch_backoff: "250ms" })
    expect(extra).toBeDefined()
  })
})

describe.skipIf(noSharedData)("upstream's configs", () => {
  const loadShared = (name: string): Promise<Config.Config> => Effect.runPromise(Config.load(sharedData("specs", name)))
  const names = noSharedData ? [] : readdirSync(sharedData("specs")).filter((name) => name.endsWith(".yson"))

  it.each(names)("%s loads whole and has no error", async (name) => {
    const config = await loadShared(name)
    const problems = Check.check(config)
    expect(problems.filter(({ severity }) => severity === "error")).toEqual([])
    expect(problems.filter(({ message }) => /^Unknown field "(?!run_process)/.test(message))).toEqual([])
    expect(load(Config.toYson(config)).document).toEqual(config.document)
    expect(Schema.is(Model.RunnerConfig)(config.value)).toBe(true)
  })

  it("the wait-click join has no problem on the engine, given its streams", async () => {
    const columns = Object.entries({ hit_id: "string", hit_time: "uint64", action_time: "uint64" })
    const schema = TableSchema.make(columns.map(([name, type]) => ({ name, type: LogicalType.fromYson(type) })))
    const streams = new Map(["hit", "action", "joined_action"].map((id) => [id, schema]))
    expect(Check.check(await loadShared("java-wait_click_join.yson"), { streams, engine: true })).toEqual([])
  })
})
