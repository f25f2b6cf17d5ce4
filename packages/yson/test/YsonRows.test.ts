import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Stream from "effect/Stream"
import fc from "fast-check"
import { Yson, YsonError, YsonRows } from "../src/index.ts"
import { anyDamaged, anyNoise, anyValue, bytes, describeValue, map, thrownBy } from "./support.ts"

interface Outcome {
  readonly items: Array<YsonRows.Item>
  readonly error?: YsonError
  readonly pending?: boolean
}

/** Pushes the input in chunks of the given sizes, over and over. */
const read = (
  input: Uint8Array,
  sizes: Array<number>,
  options?: YsonRows.Options & { readonly leaveOpen?: boolean },
): Outcome => {
  const reader = YsonRows.makeReader(options)
  const items: Array<YsonRows.Item> = []
  const drain = (): void => {
    for (let item = reader.next(); item !== undefined; item = reader.next()) items.push(item)
  }
  try {
    for (let at = 0, turn = 0; at < input.length; turn++) {
      reader.push(input.subarray(at, (at += sizes[turn % sizes.length])))
      drain()
    }
    if (!options?.leaveOpen) reader.end()
    drain()
    return { items, pending: reader.pending }
  } catch (error) {
    if (error instanceof YsonError) return { items, error }
    throw error
  }
}

const valuesOf = ({ items }: Outcome): Yson.List => items.map((item) => item.value)

const anySizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 })

const anyFragment = fc.tuple(fc.array(anyValue, { maxLength: 6 }), fc.nat(2)).map(([items, form]) => ({
  items,
  input: form === 0 ? Yson.toBinaryListFragment(items) : bytes(Yson.toTextListFragment(items, { pretty: form === 1 })),
}))

describe("makeReader", () => {
  it("says where each item begins and ends", () => {
    expect(read(bytes("\n{a=\n1} ;\n\n2"), [100]).items).toEqual([
      { value: map({ a: 1n }), line: 2, endOffset: 7, endLine: 3 },
      { value: 2n, line: 5, endOffset: 12, endLine: 5 },
    ])
  })

  it("gives the same items and positions however the input is cut", () => {
    fc.assert(
      fc.property(anyFragment, anySizes, ({ input, items }, sizes) => {
        const outcome = read(input, sizes)
        expect(describeValue(valuesOf(outcome))).toEqual(describeValue(items))
        expect(outcome.pending).toBe(false)
        expect(outcome).toEqual(read(input, [Infinity]))
      }),
      { numRuns: 300 },
    )
  })

  it("agrees with the whole-input parser on any bytes, and on where they go wrong", () => {
    fc.assert(
      fc.property(fc.oneof(anyNoise, anyDamaged), anySizes, (input, sizes) => {
        const outcome = read(input, sizes)
        const whole = Yson.parseListFragment(input)
        if (Result.isSuccess(whole)) expect([valuesOf(outcome), outcome.error]).toEqual([whole.success, undefined])
        else expect(outcome.error?.position).toEqual(whole.failure.position)
      }),
      { numRuns: 3000 },
    )
  })

  it("resumes after the last item of a file that was cut anywhere and has since grown", () => {
    fc.assert(
      fc.property(anyFragment, fc.nat(), anySizes, ({ input }, cut, sizes) => {
        const before = read(input.subarray(0, cut % (input.length + 1)), sizes, { leaveOpen: true })
        const { endOffset: offset, endLine: line } = before.items.at(-1) ?? { endOffset: 0, endLine: 1 }
        const after = read(input.subarray(offset), sizes, { start: { offset, line } })
        expect([before.error, after.error]).toEqual([undefined, undefined])
        expect([...before.items, ...after.items]).toEqual(read(input, [Infinity]).items)
      }),
      { numRuns: 300 },
    )
  })

  it("accepts one leading separator only when resuming", () => {
    const start = { offset: 10, line: 3 }
    expect(valuesOf(read(bytes(" ;1"), [1], { start }))).toEqual([1n])
    expect(valuesOf(read(bytes("\n1"), [1], { start }))).toEqual([1n])
    expect(read(bytes(";\n;1"), [1], { start }).error?.position).toEqual({ line: 4, column: 1, offset: 12 })
    expect(read(bytes(";1"), [1]).error?.reason).toContain('extra ";"')
  })

  it.each<[string, number, boolean]>([
    ["{a=1}", 1, false],
    ["{a=1}; \n", 1, false],
    ['"a"', 1, false],
    ["{a=1};{a", 1, true],
    ["12", 0, true],
    ["<a=1>", 0, true],
  ])("after %j has given %i items, and pending is %s", (text, count, pending) => {
    const outcome = read(bytes(text), [1], { leaveOpen: true })
    expect([outcome.items.length, outcome.pending]).toEqual([count, pending])
  })

  it("delivers the items before a bad one, and then keeps failing", () => {
    const reader = YsonRows.makeReader()
    reader.push(bytes('1;\n"é"; {a=1,b=2};3;'))
    expect([reader.next()?.value, reader.next()?.value]).toEqual([1n, "é"])
    const error = thrownBy(() => reader.next())
    expect(error.position).toEqual({ line: 2, column: 10, offset: 13 })
    expect(thrownBy(() => reader.next())).toBe(error)
  })

  it("names a missing separator and an item that the end cuts short", () => {
    expect(read(bytes("{}\n{}"), [1]).error?.reason).toContain('is a ";" missing')
    expect(read(bytes("{};\n{a=1"), [1]).error?.reason).toContain("opened at line 2, column 1 is not closed")
  })

  it("finds a missing bracket without waiting for the end", () => {
    const { error } = read(bytes(`{a=1;\n${"{a=2};\n".repeat(5)}`), [4], { leaveOpen: true })
    expect(error?.position).toMatchObject({ line: 2, column: 1 })
  })

  it.each([1, 100])("limits the size of an item but not the space between items, in chunks of %i", (size) => {
    const outcome = read(bytes(`12345;${" ".repeat(20)}[1;2];\n"abcdefgh`), [size], {
      maxItemBytes: 5,
      leaveOpen: true,
    })
    expect(valuesOf(outcome)).toEqual([12345n, [1n, 2n]])
    expect(outcome.error).toMatchObject({ reason: expect.stringContaining("limit of 5 bytes"), position: { line: 2 } })
  })

  it("reads large items from tiny chunks", () => {
    const items = ["x".repeat(1_000_000), Array<bigint>(200_000).fill(1n), 2n]
    for (const input of [Yson.toBinaryListFragment(items), Buffer.from(Yson.toTextListFragment(items))]) {
      expect(Yson.equals(valuesOf(read(input, [7])), items)).toBe(true)
    }
  })

  it("lets the caller reuse a chunk", () => {
    const reader = YsonRows.makeReader()
    const chunk = bytes("[1;")
    reader.push(chunk)
    chunk.set(bytes("2] "))
    reader.push(chunk)
    expect(reader.next()?.value).toEqual([1n, 2n])
  })

  it("refuses input after the end, and a limit that is no size", () => {
    const reader = YsonRows.makeReader()
    reader.end()
    expect(thrownBy(() => reader.push(bytes("1"))).reason).toContain("after the end")
    expect(thrownBy(() => YsonRows.makeReader({ maxItemBytes: NaN })).reason).toContain("maxItemBytes")
  })
})

describe("decode", () => {
  it.effect("emits every item, each time it is run", () =>
    Effect.gen(function* () {
      const rows = YsonRows.decode(Stream.make(bytes("{a="), bytes(), bytes("1};1"), bytes("2")))
      expect(yield* Stream.runCollect(rows)).toEqual([map({ a: 1n }), 12n])
      expect(yield* Stream.runCollect(rows)).toEqual([map({ a: 1n }), 12n])
    }),
  )

  it.effect("emits the items before a bad one", () =>
    Effect.gen(function* () {
      const seen: Array<Yson.Value> = []
      const rows = YsonRows.decode(Stream.make(bytes("1;2;?;3")))
      const error = yield* Effect.flip(Stream.runForEach(rows, (row) => Effect.sync(() => seen.push(row))))
      expect([seen, error.position?.offset]).toEqual([[1n, 2n], 4])
    }),
  )

  it.effect("passes on a failure of its source", () =>
    Effect.gen(function* () {
      const rows = YsonRows.decode(Stream.concat(Stream.make(bytes("{a")), Stream.fail("lost")))
      expect(yield* Effect.flip(Stream.runDrain(rows))).toBe("lost")
    }),
  )
})
