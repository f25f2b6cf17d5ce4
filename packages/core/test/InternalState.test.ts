import { create } from "@bufbuild/protobuf"
import { ApiSchema } from "@bufbuild/protobuf/wkt"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { type InternalStateAccessor, RuntimeContext, StateDescriptors } from "../src/index.ts"
import { clearing, defaulting, ending, failing, type Handler, reading, setting, withState } from "./states.ts"
import { refusal } from "./support.ts"

const TagList = Schema.mutable(Schema.Array(Schema.String))
const Tags = StateDescriptors.yson("tags", TagList, () => [])
const Raw = StateDescriptors.raw("raw")
const Proto = StateDescriptors.protobuf("proto", ApiSchema)

const json: StateDescriptors.Codec<Array<string>> = {
  encode: (value) => Buffer.from(JSON.stringify(value)),
  decode: (bytes) => JSON.parse(Buffer.from(bytes).toString()),
}

const api = (name = "") => create(ApiSchema, { name })

const pushing = (tag: unknown): Handler =>
  function* (state) {
    ;(yield* state.getOrDefault).push(tag)
  }

describe.each<[string, StateDescriptors.Internal, () => unknown, unknown, (value: any) => unknown, unknown]>([
  ["yson", Tags, () => ["a"], [], (tags) => tags.push("b"), ["a", "b"]],
  ["custom", StateDescriptors.custom("json", json, () => []), () => ["a"], [], (tags) => tags.push("b"), ["a", "b"]],
  ["protobuf", Proto, () => api("a"), api(), (message) => (message.name = "b"), api("b")],
  ["raw", Raw, () => Uint8Array.of(255, 0), new Uint8Array(), (bytes) => bytes[1]++, Uint8Array.of(255, 1)],
])("%s state", (_, descriptor, make, initial, change, changed) => {
  it("R17: is absent, has its default, and stores nothing for being read", async () => {
    expect(await withState(descriptor, {}, reading, defaulting, reading)).toEqual(
      ending({ returned: [null, initial, null] }),
    )
    expect(await withState(descriptor, { value: make() }, reading)).toEqual(ending({ returned: [make()] }))
  })

  it("R17: lets the last of set and clear win", async () => {
    expect(await withState(descriptor, {}, clearing, setting(make()), reading)).toEqual(
      ending({ returned: [undefined, undefined, make()], written: [make()] }),
    )
    expect(await withState(descriptor, { value: make() }, setting(changed), clearing, reading, defaulting)).toEqual(
      ending({ returned: [undefined, undefined, null, initial], written: [null] }),
    )
  })

  const changing: Handler = function* (state) {
    change(Option.getOrThrow(yield* state.get))
  }

  it("R17: stores a change in place with no set, and later inputs see it", async () => {
    expect(await withState(descriptor, { value: make() }, changing, reading)).toEqual(
      ending({ returned: [undefined, changed], written: [changed] }),
    )
  })

  it("R17: does not keep a failed handler's change in place", async () => {
    const failed: Handler = function* (state, message) {
      yield* changing(state, message)
      yield* Effect.fail("no")
    }
    expect(await withState(descriptor, { value: make() }, failed, reading)).toEqual(
      ending({ returned: [make()], failures: ["a1: no"] }),
    )
  })

  it.each([null, undefined])("R17: set(%s) is IllegalArgument, and not a clear", async (nothing) => {
    expect(await withState(descriptor, { value: make() }, setting(nothing))).toEqual(
      failing("IllegalArgument", descriptor, "to delete the state, use clear"),
    )
  })
})

describe("change tracking", () => {
  it("R17: all accessors and views of one handler call give one object", async () => {
    const { returned } = await withState(Tags, { value: ["a"] }, function* (state, message) {
      const other: InternalStateAccessor<Array<string>> = yield* RuntimeContext.getState(Tags, message)
      const reads = [state.readOnly.getOrDefault, state.getOrDefault, other.getOrElse(() => []), other.update((x) => x)]
      return new Set(yield* Effect.all(reads)).size
    })
    expect(returned).toEqual([1])
  })

  it("R17: an object that is kept beyond its handler call is no longer the state", async () => {
    let kept: Array<string>
    const keeping: Handler = function* (state) {
      kept = yield* state.getOrDefault
    }
    const outcome = await withState(Tags, { value: ["a"] }, keeping, function* (state, message) {
      kept.push("b")
      return yield* reading(state, message)
    })
    expect(outcome).toEqual(ending({ returned: [undefined, ["a"]] }))
  })

  it("R17: a default is bound to the key, and is present once it has been changed", async () => {
    const outcome = await withState(Tags, {}, function* (state) {
      const tags = yield* state.getOrElse(() => ["own"])
      const before = yield* state.get
      tags.push("a")
      return [before, yield* state.get, (yield* state.getOrDefault) === tags]
    })
    const value = ["own", "a"]
    expect(outcome).toEqual(ending({ returned: [[Option.none(), Option.some(value), true]], written: [value] }))
  })

  it("R17: a changed default that was read again is undone with its handler", async () => {
    const failed: Handler = function* (state, message) {
      yield* pushing("a")(state, message)
      yield* state.get
      yield* Effect.fail("no")
    }
    expect(await withState(Tags, {}, failed, pushing("b"))).toEqual(ending({ written: [["b"]], failures: ["a1: no"] }))
  })

  it("R17: an object is tracked after set, and no longer after it is replaced or cleared", async () => {
    const replacing: Handler = function* (state) {
      const [old, next] = [yield* state.getOrDefault, ["next"]]
      yield* state.set(next)
      old.push("lost")
      next.push("kept")
    }
    const cleared: Handler = function* (state) {
      const old = yield* state.getOrDefault
      yield* state.clear
      old.push("lost")
    }
    expect((await withState(Tags, { value: ["a"] }, replacing)).written).toEqual([["next", "kept"]])
    expect((await withState(Tags, { value: ["a"] }, cleared)).written).toEqual([null])
  })

  it("R17: a change that is taken back writes nothing", async () => {
    const { written } = await withState(Tags, { value: ["a"] }, pushing("b"), function* (state) {
      ;(yield* state.getOrDefault).pop()
    })
    expect(written).toEqual([])
  })

  it("R17: a value of no bytes is deleted", async () => {
    const emptying: Handler = function* (state) {
      ;(yield* state.getOrDefault).name = ""
    }
    const deleted = ending({ returned: [undefined, null], written: [null] })
    expect(await withState(Raw, { value: Uint8Array.of(1) }, setting(new Uint8Array()), reading)).toEqual(deleted)
    expect(await withState(Proto, { value: api("a") }, setting(api()), reading)).toEqual(deleted)
    expect(await withState(Proto, { value: api("a") }, emptying, reading)).toEqual(deleted)
  })

  it("R17: a change in place that does not encode fails its own input", async () => {
    expect(await withState(Tags, { value: ["a"] }, pushing(1))).toEqual({
      ...failing("IllegalArgument", Tags, "the value does not encode"),
      returned: [undefined],
    })
  })

  it("R17: a default that does not encode is IllegalState", async () => {
    const Broken = StateDescriptors.yson("tags", Schema.Struct({ name: Schema.NonEmptyString }), () => ({ name: "" }))
    expect(await withState(Broken, {}, defaulting)).toEqual(failing("IllegalState", Broken, "its default[^]*name"))
  })

  it("R17: a second descriptor of the name sees a change in place", async () => {
    const Twin = StateDescriptors.yson("tags", TagList, () => [])
    const { written } = await withState(Tags, {}, function* (state, message) {
      yield* pushing("a")(state, message)
      yield* pushing("b")(yield* RuntimeContext.getState(Twin, message), message)
    })
    expect(written).toEqual([["a", "b"]])
  })
})

describe("a readOnly view", () => {
  it.each([[["a"]], [undefined]])("R17: tracks nothing and binds no default, where the state is %j", async (value) => {
    const outcome = await withState(Tags, { value }, function* (state) {
      ;(yield* state.readOnly.getOrDefault).push("b")
      if (value === undefined) return yield* state.getOrDefault
    })
    expect(outcome).toEqual(ending({ returned: [value ? undefined : []] }))
  })

  it.each<[string, (view: InternalStateAccessor<Array<string>>) => Effect.Effect<unknown, unknown>]>([
    ["set", (view) => view.set([])],
    ["clear", (view) => view.clear],
    ["update", (view) => view.update((tags) => (tags.push("b"), tags))],
  ])("R17: %s is UnsupportedOperation, and changes nothing", async (_, write) => {
    const outcome = await withState(Tags, { value: ["a"] }, function* (state) {
      yield* state.get
      return String(yield* Effect.flip(write(state.readOnly as never)))
    })
    const error = expect.stringMatching(/^UnsupportedOperation: Computation "count", state "tags".*read-only/)
    expect(outcome).toEqual(ending({ returned: [error] }))
  })
})

describe("internal state", () => {
  it.each([StateDescriptors.yson("tags", TagList), StateDescriptors.custom("json", json)])(
    "R17: $name has no default unless it is given one",
    async (descriptor) => {
      expect(await withState(descriptor, {}, defaulting)).toEqual(
        failing("UnsupportedOperation", descriptor, "has no default"),
      )
      const outcome = await withState(descriptor, {}, function* (state) {
        ;(yield* state.getOrElse(() => ["a"])).push("b")
      })
      expect(outcome.written).toEqual([["a", "b"]])
    },
  )

  it("R17: holds values that are false", async () => {
    const Count = StateDescriptors.yson("count", Schema.Number, () => 5)
    expect(await withState(Count, {}, defaulting, setting(0), defaulting)).toEqual(
      ending({ returned: [5, undefined, 0], written: [0] }),
    )
  })

  it("R17: is absent, and can be written, where nothing was loaded", async () => {
    expect(await withState(Tags, { states: new Map() }, reading, pushing("a"), reading)).toEqual(
      ending({ returned: [null, undefined, ["a"]], written: [["a"]] }),
    )
  })

  it("R17: bytes that do not decode are IllegalState, and can be cleared", async () => {
    expect(await withState(Tags, { row: ["{a"] }, reading)).toEqual(failing("IllegalState", Tags, "do not decode"))
    expect(await withState(Tags, { row: ["{a"] }, clearing)).toEqual(ending({ written: [null] }))
  })

  it("R17: a codec must give bytes", async () => {
    const Text = StateDescriptors.custom("text", { ...json, encode: () => "text" as never })
    expect(await withState(Text, {}, setting([]))).toEqual(failing("IllegalArgument", Text, "to give a Uint8Array"))
    expect(await withState(Raw, {}, setting("text"))).toEqual(failing("IllegalArgument", Raw, "expected a Uint8Array"))
  })

  it("R17: refuses a bad name or codec when the descriptor is made", () => {
    for (const name of ["", "/a", "a/", "a//b"])
      expect(refusal(() => StateDescriptors.raw(name))).toContain(`"${name}"`)
    expect(refusal(() => StateDescriptors.custom("a", {} as never))).toContain('State "a" needs a codec')
    expect(refusal(() => StateDescriptors.yson("a", {} as never))).toContain('State "a": expected a Schema')
  })

  it("R17: refuses a default that is a value and not a function", () => {
    expect(refusal(() => StateDescriptors.yson("a", TagList, [] as never))).toContain(
      'State "a": expected a function that makes its default',
    )
  })
})
