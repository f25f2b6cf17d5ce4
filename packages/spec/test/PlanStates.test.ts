import { createFileRegistry, type DescMessage, fromBinary } from "@bufbuild/protobuf"
import { ApiSchema, DurationSchema, FileDescriptorSetSchema, FileOptionsSchema } from "@bufbuild/protobuf/wkt"
import { describe, expect, it } from "@effect/vitest"
import { Column, Computation, FlowStreams, Parameters, Pipeline, StateDescriptors } from "@weir/core"
import type { Plan as CorePlan } from "@weir/core/unstable"
import { ByteString } from "@weir/yson"
import * as Effect from "effect/Effect"
import { type Config, Plan } from "../src/index.ts"
import { Planner } from "../src/unstable.ts"
import { flow, joiner, load, manager, type Parts, pipeline, tuning } from "./checking.ts"

const Event = FlowStreams.typed("event", { id: Column.String })
const Names = StateDescriptors.externalReadOnly("/state", { name: Column.String })
const Profile = StateDescriptors.externalProto("/state", ApiSchema)
const JoinedProfile = StateDescriptors.externalProtoReadOnly("/state", ApiSchema)
const Raw = StateDescriptors.raw("raw")
const JoinedRaw = StateDescriptors.internalReadOnly("/state", Raw)

type States = ReadonlyArray<StateDescriptors.Any>

const codeOf = (used: States, states: States = used): Pipeline.Any =>
  Pipeline.make("test", {
    computations: [Computation.make("count", { inputs: [Event], states: used, onMessage: () => Effect.void })],
    states,
  })

const errorsOf = (code: Pipeline.Any, parts: Parts): Array<string> =>
  Planner.check(code, load(pipeline(parts))).flatMap(({ severity, message }) => (severity === "error" ? [message] : []))

const tablesOf = (code: Pipeline.Any, parts: Parts): ReadonlyArray<CorePlan.Table> =>
  Effect.runSync(Planner.make(code, load(pipeline(parts)))).plan.steps.flatMap((step) => step.tables)

const joiners = (fields?: string): string => `external_state_joiners={"/state"=${joiner(fields)}}`

const PROFILE_JOINER = joiners(`external_state_joiner_class_name=${flow("NProfileState::TProfileStateJoiner")}`)

const profileManager = (parameters = ""): string =>
  `external_state_managers={"/state"={external_state_manager_class_name=${flow("NProfileState::TProfileStateManager")};
    parameters={path="//profiles"; ${parameters}}}}`

const stateJoiner = (target: string, name: string, fields = ""): string =>
  `parameters={internal_states=[raw]}; state_joiners={"/state"={computation_id=${target}; state_name="${name}"; ${fields}}}`

const cache = (fields: string): string => tuning(`external_state_joiners={"/state"={parameters={cache={${fields}}}}}`)

describe("a joiner in a plan", () => {
  it.each([
    ["", 0, 0],
    ['ttl="1m"', 60_000, 60_000],
    ['ttl=5000; miss_ttl="1s"', 5000, 1000],
    ['ttl="1m"; miss_ttl=0', 60_000, 0],
  ])("R12, F8: has its table, and the times of the cache {%s}", (fields, rows, misses) => {
    expect(tablesOf(codeOf([Names]), { count: joiners(), dynamic: cache(fields) })).toMatchObject([
      { kind: "joined", path: "//read", ttl: { rows, misses } },
    ])
  })

  it("R17: of state_joiners reads the table of the internal state", () => {
    const [joined, own] = tablesOf(codeOf([JoinedRaw, Raw]), { count: stateJoiner("count", "/raw") })
    expect([joined.kind, own.kind, joined.path]).toEqual(["joinedInternal", "internal", own.path])
  })
})

it.each<[string, string, States, Parts]>([
  ["F8", "miss_ttl", [Names], { count: joiners(), dynamic: cache("miss_ttl=soon") }],
  ["R12", 'state "/state", which is not in its external_state_joiners. Add', [Names], {}],
  [
    "R12",
    "It is in external_state_managers",
    [Names],
    { count: `external_state_managers={"/state"=${manager("//a")}}` },
  ],
  ["R12", "needs its table in parameters.path", [Names], { count: 'external_state_joiners={"/state"={}}' }],
  [
    "R11",
    '"price" of the state "/state" is a key column',
    [StateDescriptors.externalReadOnly("/state", { price: Column.Double })],
    { count: joiners("join_on={key_schema_override=[{name=price; type=double}]}") },
  ],
  ["R15", 'the message google.protobuf.Api in "/state".*TProfileStateJoiner', [JoinedProfile], { count: joiners() }],
  ["R15", 'rows in "/state".*TSimpleExternalStateJoiner', [Names], { count: PROFILE_JOINER }],
  [
    "R15",
    "holds a.B, but the code has it as google.protobuf.Api",
    [Profile],
    { count: profileManager('descriptor_layout={message_name="a.B"}') },
  ],
  ["R17", 'state "raw", which is not in its parameters.internal_states', [Raw], {}],
  ["R17", 'state "/state", which is not in its state_joiners', [JoinedRaw], {}],
  [
    "R17",
    '"count" has no internal state "row". Did you mean "raw"',
    [JoinedRaw],
    { count: stateJoiner("count", "/row") },
  ],
  ["R17", 'There is no computation "cont"', [JoinedRaw], { count: stateJoiner("cont", "/raw") }],
  [
    "R17",
    'computed columns where "count" has',
    [JoinedRaw],
    {
      count: stateJoiner(
        "count",
        "/raw",
        "join_on={key_schema_override=[{name=time; type=uint64}; {name=id; type=string}]}",
      ),
    },
  ],
  ["R17", 'two states called "/state"', [], { count: `${stateJoiner("count", "/raw")}; ${joiners()}` }],
])("%s: a plan reports /%s/", (_, message, states, parts) => {
  expect(errorsOf(codeOf(states), parts)).toEqual([expect.stringMatching(message)])
})

describe("a registered protobuf state", () => {
  const complete = (code: Pipeline.Any, count: string): Config.Config =>
    Effect.runSync(Plan.complete(code, load(pipeline({ count }))))

  const parametersOf = ({ value }: Config.Config): any => {
    const { external_state_managers: managers, external_state_joiners: joined } = value.spec.computations.count
    return Parameters.toPlain((managers["/state"] ?? joined["/state"]).parameters)
  }

  const setOf = (config: Config.Config) =>
    fromBinary(FileDescriptorSetSchema, ByteString.toBytes(parametersOf(config).descriptor_layout.descriptor_set))

  it.each([
    [Profile, profileManager()],
    [JoinedProfile, PROFILE_JOINER],
  ])("R16: gets its message_name, and each imported file once, dependencies first (%#)", (state, count) => {
    const config = complete(codeOf([state]), count)
    expect(parametersOf(config).descriptor_layout.message_name).toBe("google.protobuf.Api")
    expect(setOf(config).file.map(({ name }) => name)).toEqual(
      ["source_context", "any", "type", "api"].map((name) => `google/protobuf/${name}.proto`),
    )
  })

  it.each<DescMessage>([ApiSchema, FileOptionsSchema, DurationSchema])(
    "R16: $typeName can be rebuilt from the set alone",
    (type) => {
      const config = complete(codeOf([StateDescriptors.externalProto("/state", type)]), profileManager())
      const rebuilt = createFileRegistry(setOf(config)).getMessage(parametersOf(config).descriptor_layout.message_name)
      expect(rebuilt?.fields.map(String)).toEqual(type.fields.map(String))
    },
  )

  it("R16: gets its layout though the computation does not list it", () => {
    const config = complete(codeOf([], [Profile]), profileManager())
    expect(parametersOf(config).descriptor_layout?.message_name).toBe("google.protobuf.Api")
  })

  it("R16: is completed only once, and keeps a layout that the user wrote", () => {
    const code = codeOf([Profile])
    const once = complete(code, profileManager())
    expect(Effect.runSync(Plan.complete(code, once)).document).toEqual(once.document)
    expect(parametersOf(complete(code, profileManager("layout={}")))).toEqual({ path: "//profiles", layout: {} })
  })

  it("R16: may come from a layer", () => {
    const providing = Effect.provide(Pipeline.withProvidedStates(codeOf([Profile], [])), Pipeline.layerState(Profile))
    expect(setOf(complete(Effect.runSync(providing), profileManager())).file).toHaveLength(4)
  })

  it.each<[string, States]>([
    ["nothing", []],
    ["another name", [StateDescriptors.externalProto("/other", ApiSchema)]],
    ["another message", [StateDescriptors.externalProto("/state", DurationSchema)]],
  ])("R16: is an error if %s is registered", (_, registered) => {
    for (const [state, count] of [
      [Profile, profileManager()],
      [JoinedProfile, PROFILE_JOINER],
    ] as const) {
      expect(errorsOf(codeOf([state], registered), { count })).toEqual([
        expect.stringContaining('state "/state" of "count" is used but not registered'),
      ])
    }
  })
})

it("refuses a key_schema_override that no input has", () => {
  const count = joiners("join_on={key_schema_override=[{name=idd; type=string}]}")
  expect(errorsOf(codeOf([Names]), { count })).toEqual([
    expect.stringMatching(/No input has the key.*Did you mean "id"/),
  ])
})
