import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as TestClock from "effect/testing/TestClock"
import fc from "fast-check"
import { UnixTime } from "../src/index.ts"
import { refusal } from "./support.ts"

describe("UnixTime", () => {
  it("takes whole seconds up to the year 2100", () => {
    expect([0, -0, 1000n, 4_102_434_000].map(UnixTime.make)).toEqual([0, 0, 1000, 4_102_434_000])
  })

  it.each<[unknown, string]>([
    [1_714_215_000_123, "1714215000123 looks like milliseconds, but times are whole Unix seconds; divide it by 1000"],
    [1_714_215_000_123_456, "looks like microseconds"],
    [1_714_215_000_123_456_789n, "1714215000123456789 looks like nanoseconds"],
    [4_102_434_001, "4102434001 is after the year 2099"],
    [Infinity, "Infinity is after the year 2099"],
    [-1, "-1 is not a time"],
    [1.5, "1.5 is not a time"],
    [NaN, "NaN is not a time"],
    ["1000", 'expected a time in Unix seconds, got the string "1000"'],
    [null, "expected a time in Unix seconds, got null"],
  ])("refuses %o", (value, message) => {
    expect(refusal(() => UnixTime.make(value as number))).toContain(message)
  })

  it.each([
    ["2019-11-24T00:03:13Z", 1_574_553_793],
    ["2019-11-24 00:03:13.942536+00:00", 1_574_553_793],
    ["2019-11-24 03:03:13+03", 1_574_553_793],
    ["2019-11-23T18:33:13-0530", 1_574_553_793],
    ["2019-11-24T00:03", 1_574_553_780],
    ["2020-02-29", 1_582_934_400],
  ])("parses %s", (text, seconds) => {
    expect(UnixTime.parse(text)).toBe(seconds)
  })

  it.each([
    ["24.11.2019", "expected an ISO 8601 time"],
    ["2019-02-29", "is not a date and time that exists"],
    ["2019-11-24T25:00:00Z", "is not a date and time that exists"],
    ["1969-12-31T23:59:59Z", "is outside 1970 to 2099"],
    ["2100-01-01", "is outside 1970 to 2099"],
  ])("does not parse %s", (text, message) => {
    expect(refusal(() => UnixTime.parse(text))).toContain(message)
  })

  it("parses what it formats", () => {
    expect(UnixTime.format(UnixTime.zero)).toBe("1970-01-01T00:00:00Z")
    const times = fc.nat(UnixTime.max).map(UnixTime.make)
    fc.assert(fc.property(times, (time) => UnixTime.parse(UnixTime.format(time)) === time))
  })

  it("adds durations cut to whole seconds, and stays in range", () => {
    const time = UnixTime.make(1000)
    expect([UnixTime.add(time, "1 minute"), UnixTime.add(time, 1999), UnixTime.add(time, -1999)]).toEqual([
      1060, 1001, 999,
    ])
    expect(refusal(() => UnixTime.add(UnixTime.max, "1 second"))).toContain("after the year 2099")
  })

  it("finds the start of a period", () => {
    const time = UnixTime.parse("2019-11-24T23:59:59Z")
    expect(UnixTime.floor(time, "1 day")).toBe(UnixTime.parse("2019-11-24"))
    expect(refusal(() => UnixTime.floor(time, 60))).toBe("A period must be at least one second long")
  })

  it.effect("reads the time from Effect's clock", () =>
    Effect.gen(function* () {
      yield* TestClock.setTime(1_000_999)
      expect(yield* UnixTime.now).toBe(1000)
    }),
  )
})
