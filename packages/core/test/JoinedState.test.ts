import { create } from "@bufbuild/protobuf"
import { ApiSchema, DurationSchema } from "@bufbuild/protobuf/wkt"
import { describe, expect, it } from "@effect/vitest"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { Column, type Payload, RuntimeContext, StateDescriptors } from "../src/index.ts"
import { Batch } from "../src/unstable.ts"
import { event, SETUP, TABLE, timer } from "./batches.ts"
import {
  clearing,
  declaring,
  defaulting,
  ending,
  failing,
  type Handler,
  reading,
  setting,
  withState,
} from "./states.ts"
import { refusal, schemaOf } from "./support.ts"

const Typed = StateDescriptors.externalReadOnly("/joined", { count: Column.Int32 })
const Untyped = StateDescriptors.externalReadOnly("/joined")
const Profile = StateDescriptors.externalProto("/profile", ApiSchema)
const JoinedProfile = StateDescriptors.externalProtoReadOnly("/profile", ApiSchema)
const Tags = StateDescriptors.yson("tags", Schema.Array(Schema.String), () => [])
const JoinedTags = StateDescriptors.internalReadOnly("/tags", Tags)
const Rows = StateDescriptors.external("/rows", { count: Column.Int32 })

const api = (name = "") => create(ApiSchema, { name })

describe("a joiner's accessor", () => {
  it("R11: reads the columns that it names from a wider table", async () => {
    expect(await withState(Typed, { table: TABLE, row: ["note", 7] }, reading, defaulting)).toEqual(
      ending({ returned: [{ count: 7 }, { count: 7 }] }),
    )
  })

  it.each([[undefined], [[null, null]]])("R13: has no value for the row %j, and a default of nulls", async (row) => {
    const { returned, written } = await withState(Untyped, { table: TABLE, ...(row && { row }) }, reading, defaulting)
    expect([returned[0], (returned[1] as Payload.Payload).toRecord(), written]).toEqual([
      null,
      { note: null, count: null },
      [],
    ])
  })

  const updating: Handler = function* (state) {
    yield* state.update(() => expect.unreachable("the change was called"))
  }

  describe.each<[string, StateDescriptors.Any, unknown]>([
    ["typed rows", Typed, { count: 1 }],
    ["rows with no known schema", Untyped, undefined],
    ["protobuf", JoinedProfile, api("a")],
    ["internal state", JoinedTags, ["a"]],
  ])("of %s", (_, descriptor, value) => {
    it.each([
      ["set", setting(value)],
      ["clear", clearing],
      ["update", updating],
    ])("R13: %s is UnsupportedOperation", async (_operation, handler) => {
      expect(await withState(descriptor, { value }, handler)).toEqual(
        failing("UnsupportedOperation", descriptor, 'key .*"a".*: it is read-only'),
      )
    })
  })

  it("R13: is read-only when it is found by its bare name", async () => {
    const outcome = await withState(Typed, { value: { count: 1 } }, function* (_, message) {
      const state = yield* RuntimeContext.getExternalStateAccessor("joined", message)
      expect(Option.getOrThrow<Payload.Payload>(yield* state.get).get("count")).toBe(1)
      yield* state.clear
    })
    expect(outcome).toEqual(failing("UnsupportedOperation", Typed, "read-only"))
  })

  it.each<[StateDescriptors.Any, unknown, (value: any) => unknown]>([
    [JoinedTags, ["a"], (tags) => tags.push("b")],
    [JoinedProfile, api("a"), (profile) => (profile.name = "b")],
    [Profile, api("a"), (profile) => (profile.name = "b")],
  ])("R13, R15: a change in place is neither stored nor seen again (%#)", async (descriptor, value, change) => {
    const outcome = await withState(descriptor, { value }, function* (state) {
      change(yield* state.getOrDefault)
      return yield* state.getOrDefault
    })
    expect(outcome).toEqual(ending({ returned: [value] }))
  })

  it("R14: getOrDefault is IllegalState with no row and no schema", async () => {
    expect(await withState(Untyped, {}, defaulting)).toEqual(failing("IllegalState", Untyped, "schema is not known"))
  })

  it("R14: get and getOrElse work without a schema", async () => {
    const outcome = await withState(Untyped, {}, reading, function* (state) {
      return yield* state.getOrElse(() => "none")
    })
    expect(outcome).toEqual(ending({ returned: [null, "none"] }))
  })

  it.each<[StateDescriptors.Any, unknown]>([
    [Typed, { count: null }],
    [JoinedProfile, api()],
    [JoinedTags, []],
  ])("R14: a typed descriptor has its default though nothing was loaded (%#)", async (descriptor, value) => {
    expect(await withState(descriptor, { states: new Map() }, reading, defaulting)).toEqual(
      ending({ returned: [null, value] }),
    )
  })

  it("R11: is IllegalState, naming the column, where a stored value does not fit the code", async () => {
    const Small = StateDescriptors.externalReadOnly("/joined", { count: Column.Int64Number })
    expect(await withState(Small, { row: [2n ** 60n] }, reading)).toEqual(
      failing("IllegalState", Small, 'Column "count"'),
    )
  })
})

describe("a state that the spec does not declare", () => {
  it.each<[string, string, StateDescriptors.Any, StateDescriptors.Any]>([
    ["R12", "external_state_joiners", Typed, StateDescriptors.external("/joined")],
    ["R12", "external_state_joiners", Typed, StateDescriptors.internalReadOnly("/joined", Tags)],
    ["R10", "external_state_managers", Rows, StateDescriptors.externalReadOnly("/rows")],
    ["R17", "state_joiners", JoinedTags, StateDescriptors.externalReadOnly("/tags")],
    ["R17", "parameters.internal_states", Tags, StateDescriptors.external("/tags")],
  ])("%s: is IllegalArgument if it is in another section than %s", async (_, section, used, declared) => {
    expect(await withState(used, { setup: declaring(declared) }, reading)).toEqual(
      failing("IllegalArgument", used, `not declared in the computation's ${section}`),
    )
  })
})

describe("a joiner's key", () => {
  const setupWith = (joiner: Omit<Batch.Joiner, "isInternal">): Batch.Setup => ({
    ...SETUP,
    joiners: new Map([["/joined", { isInternal: false, ...joiner }]]),
  })
  const keysOf = (joiner: Omit<Batch.Joiner, "isInternal">): Array<unknown> =>
    [event("a", 7), timer("b")].map((input) => Batch.joinKey(setupWith(joiner), "/joined")(input)?.plain)

  it("R11: is the input's own, unless it is overridden from a payload or a timer's key", () => {
    expect(keysOf({})).toEqual([["a"], ["b"]])
    expect(keysOf({ keySchema: schemaOf("{name=id; type=string}") })).toEqual([["a"], ["b"]])
    expect(keysOf({ keySchema: schemaOf("{name=amount; type=int32}; {name=id; type=string}") })).toEqual([
      [7, "a"],
      undefined,
    ])
  })

  it("R11: comes only from key_provider_streams", () => {
    expect(keysOf({ keyProviders: ["timer"] })).toEqual([undefined, ["b"]])
    expect(keysOf({ keyProviders: ["event"], keySchema: schemaOf("{name=id; type=string}") })).toEqual([
      ["a"],
      undefined,
    ])
  })

  it("R11: is IllegalArgument for an input that provides none", async () => {
    const { joiners } = setupWith({ keyProviders: ["timer"] })
    expect(await withState(Typed, { setup: { joiners } }, reading)).toEqual(
      failing("IllegalArgument", Typed, '"event" gives it no key'),
    )
  })
})

describe("protobuf state", () => {
  it("R15: holds a message, which later inputs see", async () => {
    const message = create(ApiSchema, { name: "я", methods: [{ name: "get", requestStreaming: true }] })
    expect(await withState(Profile, {}, reading, defaulting, setting(message), reading)).toEqual(
      ending({ returned: [null, api(), undefined, message], written: [message] }),
    )
  })

  it("R15: a message of defaults is present, and only clear deletes it", async () => {
    expect(await withState(Profile, {}, setting(api()), reading)).toEqual(
      ending({ returned: [undefined, api()], written: [api()] }),
    )
    expect(await withState(Profile, { value: api() }, clearing, reading)).toEqual(
      ending({ returned: [undefined, null], written: [null] }),
    )
  })

  it("R15: update keeps the fields that a newer program wrote", async () => {
    // Field 100, a varint.
    const { written } = await withState(Profile, { row: ["\udca0\u0006\u0001"] }, function* (state) {
      yield* state.update((profile) => ({ ...profile, name: "a" }))
    })
    expect(written).toMatchObject([{ name: "a", $unknown: [{ no: 100 }] }])
  })

  it.each([
    [null, "got null; to delete the state, use clear"],
    [{ name: "a" }, "expected a google.protobuf.Api, got an object"],
    [create(DurationSchema), "expected a google.protobuf.Api"],
    [{ ...api(), methods: [{ name: "a" }] }, "the value does not encode"],
  ])("R15: set(%o) is IllegalArgument", async (value, text) => {
    expect(await withState(Profile, {}, setting(value))).toEqual(failing("IllegalArgument", Profile, text))
  })

  it.each([Profile, JoinedProfile])(
    "R15: bytes that do not parse are IllegalState at the read ($kind)",
    async (each) => {
      const start = { row: ["\n\u0005a"] }
      expect(await withState(each, start, function* () {})).toEqual(ending({}))
      expect(await withState(each, start, reading)).toEqual(failing("IllegalState", each, "stored bytes do not decode"))
    },
  )

  it("R15: bytes that do not parse can be replaced", async () => {
    expect(await withState(Profile, { row: ["\n\u0005a"] }, setting(api("a")))).toEqual(ending({ written: [api("a")] }))
  })

  it.each<[string, StateDescriptors.Any, StateDescriptors.Any]>([
    ["holds google.protobuf.Api, but the descriptor is for rows", StateDescriptors.external("/profile"), Profile],
    ["holds rows, but the descriptor is for google.protobuf.Api", Profile, StateDescriptors.external("/profile")],
    [
      "holds google.protobuf.Duration, but the descriptor is for google.protobuf.Api",
      JoinedProfile,
      StateDescriptors.externalProtoReadOnly("/profile", DurationSchema),
    ],
  ])("R15: getState is IllegalState where it %s", async (text, used, declared) => {
    expect(await withState(used, { setup: declaring(declared) }, function* () {})).toEqual(
      failing("IllegalState", used, text),
    )
  })

  it("R15: needs a message's schema, and not a message", () => {
    expect(refusal(() => StateDescriptors.externalProto("/profile", api() as never))).toContain(
      `State "/profile" needs a message's schema`,
    )
  })
})

it.each<[string, (name: string) => unknown]>([
  ["externalReadOnly", (name) => StateDescriptors.externalReadOnly(name)],
  ["externalProto", (name) => StateDescriptors.externalProto(name, ApiSchema)],
  ["externalProtoReadOnly", (name) => StateDescriptors.externalProtoReadOnly(name, ApiSchema)],
  ["internalReadOnly", (name) => StateDescriptors.internalReadOnly(name, Tags)],
])("R4: %s refuses a bad name", (_, make) => {
  for (const name of ["", "/", "a", "/a/", "/a//b"]) expect(refusal(() => make(name))).toContain(`state name "${name}"`)
})

it.each([[Profile], [Rows], [undefined]])("R17: internalReadOnly takes only an internal state (%#)", (state) => {
  expect(refusal(() => StateDescriptors.internalReadOnly("/tags", state as never))).toContain(
    'State "/tags" needs the descriptor of an internal state',
  )
})
