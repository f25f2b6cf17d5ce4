import { describe, expect, it } from "@effect/vitest"
import { Yson } from "@weir/yson"
import fc from "fast-check"
import { Column, IllegalArgument } from "../src/index.ts"
import { EventTime, type Plan } from "../src/unstable.ts"

type Format = Plan.EventTime["format"]

const read = (column: Column.Column<unknown>, format: Format, value: unknown, ...members: Array<string>): number =>
  EventTime.reader(
    { path: ["t", ...members], format },
    Column.toSchema({ k: Column.String, t: column }),
  )(["a", column.encode(value)])

const MAY = 1_714_557_600
const UNITS = ["seconds", "milliseconds", "microseconds"] as const
const Nested = Column.Struct({ sent: Column.Struct({ at: Column.Timestamp, exact: Column.Decimal(20, 4) }) })

describe("an event time", () => {
  it.each<[Column.Column<unknown>, Format, unknown, number]>([
    [Column.UnixTime, "seconds", MAY, MAY * 1000],
    [Column.Datetime, "seconds", MAY, MAY * 1000],
    [Column.Double, "seconds", 1_714_557_600.461, 1_714_557_600_461],
    [Column.Double, "seconds", 1_714_557_659.999_9, 1_714_557_659_999],
    [Column.Double, "seconds", 1.001, 1001],
    [Column.Float, "seconds", 61.5, 61_500],
    [Column.Decimal(30, 12), "seconds", "1714557600.461999999999", 1_714_557_600_461],
    [Column.Decimal(30, 12), "microseconds", "1714557600461999.999999999999", 1_714_557_600_461],
    [Column.Int64, "milliseconds", 1_714_557_600_461n, 1_714_557_600_461],
    [Column.Double, "milliseconds", 1_714_557_600_461.9, 1_714_557_600_461],
    [Column.Timestamp, "microseconds", 1_714_557_600_461_999, 1_714_557_600_461],
    [Column.Yson, "seconds", new Yson.Uint64(BigInt(MAY)), MAY * 1000],
    [Column.String, "iso8601", "2024-05-01T10:00:00.461999Z", 1_714_557_600_461],
    [Column.String, "iso8601", "2024-05-01 13:00:00,4+03:00", 1_714_557_600_400],
    [Column.String, "iso8601", "2024-05-01", 1_714_521_600_000],
  ])("is read in milliseconds, rounded down (%#)", (column, format, value, millis) => {
    expect(read(column, format, value)).toBe(millis)
  })

  it("is the same in every form that it can be written in", () => {
    const times = fc.tuple(
      fc.integer({ min: 315_532_800_000, max: 4_102_434_000_000 }),
      fc.integer({ min: 0, max: 999 }),
    )
    fc.assert(
      fc.property(times, ([millis, micros]) => {
        const iso = new Date(millis).toISOString()
        const seconds = `${Math.floor(millis / 1000)}${iso.slice(19, 23)}`
        const finer = String(micros).padStart(3, "0")
        expect([
          read(Column.Double, "seconds", Number(seconds)),
          read(Column.Double, "seconds", Number(seconds + finer)),
          read(Column.Int64, "microseconds", BigInt(millis + finer)),
          read(Column.String, "iso8601", iso),
          read(Column.String, "iso8601", iso.replace("Z", `${finer}+00`)),
        ]).toEqual(Array(5).fill(millis))
      }),
    )
  })

  it("is read from inside a struct or an any", () => {
    expect(read(Nested, "microseconds", { sent: { at: MAY * 1e6 } }, "sent", "at")).toBe(MAY * 1000)
    expect(read(Nested, "seconds", { sent: { exact: "61.0019" } }, "sent", "exact")).toBe(61_001)
    const any = Yson.parseUnsafe(`{meta = <a = b>{n = ${MAY}; text = "2024-05-01T10:00:00Z"}}`)
    expect(read(Column.Yson, "seconds", any, "meta", "n")).toBe(MAY * 1000)
    expect(read(Column.Yson, "iso8601", any, "meta", "text")).toBe(MAY * 1000)
    expect(() => read(Column.Yson, "seconds", any, "meta", "text")).toThrow(
      "expected a number of seconds, got the string",
    )
    expect(() => read(Column.Yson, "seconds", any, "meta", "n", "x")).toThrow('expected a map with "x"')
    expect(() => read(Column.Yson, "seconds", any, "other", "n")).toThrow(
      'Field "other.n" of column "t", the event time: it has no value',
    )
  })

  it("may be a small made-up number in every unit", () => {
    expect(UNITS.map((unit) => [1, 61_000, 5_000_000].map((value) => read(Column.Int32, unit, value)))).toEqual([
      [1000, 61_000_000, 5_000_000_000],
      [1, 61_000, 5_000_000],
      [1, 61, 5000],
    ])
  })

  it("is refused if it is plainly in another unit", () => {
    for (const format of UNITS) {
      for (const [power, unit] of [...UNITS, "nanoseconds"].entries()) {
        const value = BigInt(MAY) * 1000n ** BigInt(power)
        if (unit === format) continue
        expect(() => read(Column.Int64, format, value)).toThrow(
          `Column "t", the event time: ${value} looks like ${unit}, but the format is ${format}`,
        )
      }
    }
  })

  it.each<[Column.Column<unknown>, Format, unknown, string]>([
    [Column.Int64, "seconds", null, "it has no value"],
    [Column.Int64, "milliseconds", 0, "0 stands for no time"],
    [Column.String, "iso8601", "1970-01-01T00:00:00Z", "0 stands for no time"],
    [Column.Int64, "seconds", -5, "-5 is not a time"],
    [Column.Double, "seconds", NaN, "NaN is not a time"],
    [Column.Double, "seconds", Infinity, "after the year 2099"],
    [Column.Int64, "seconds", 5e9, "after the year 2099"],
    [Column.String, "iso8601", "2023-02-29T00:00:00Z", "not a date and time that exists"],
    [Column.String, "iso8601", "yesterday", "expected an ISO 8601 time"],
  ])("is refused if it is no time (%#)", (column, format, value, message) => {
    expect(() => read(column, format, value)).toThrow(message)
    expect(() => read(column, format, value)).toThrow(IllegalArgument)
  })
})

describe("a rule for the event time", () => {
  const schema = Column.toSchema({ time: Column.Int64, text: Column.String, day: Column.Date, meta: Nested })

  it.each<[string, Format, string]>([
    ["tine", "seconds", 'There is no column "tine" to take the event time from. Did you mean "time"?'],
    ["meta.sent.et", "seconds", 'Field "sent" of column "meta" has no field "et" to take the event time from. Did you'],
    ["time.at", "seconds", 'Column "time" is int64, so it has no field "at"'],
    ["time", "iso8601", 'Column "time" is int64, which does not fit the format iso8601.'],
    ["text", "seconds", "Its format is iso8601."],
    ["meta.sent.at", "seconds", "Its format is microseconds."],
    ["day", "seconds", 'Column "day" is date, which does not fit'],
  ])("cannot read %s as %s", (path, format, problem) => {
    expect(EventTime.problemOf({ path: path.split("."), format }, schema)).toContain(problem)
  })

  it("can take its format from the field's type", () => {
    const paths = [["text"], ["meta", "sent", "at"], ["time"], ["none"]]
    expect(paths.map((path) => EventTime.formatOf(path, schema))).toEqual([
      "iso8601",
      "microseconds",
      undefined,
      undefined,
    ])
  })
})
