import { Cell, Computation, FlowStreams, IllegalArgument, OutputCollector } from "@weir/core"
import { ByteString, Yson } from "@weir/yson"
import fc from "fast-check"
import { describe, expect, it } from "vitest"
import { RowLayout } from "../src/internal/wire/RowLayout.ts"
import { RowWriter } from "../src/internal/wire/RowWriter.ts"
import { mutated } from "./mutations.ts"
import { batch, message, rowsOf, startJob } from "./support.ts"
import { schema } from "./worker/JobSpec.ts"
import { any, composite, decodeRow, encodeRow, hex, type Row, uint, type Value } from "./worker/rows.ts"

const edges = Array.from({ length: 65 }, (_, bit) => 2n ** BigInt(bit)).flatMap((power) =>
  [power - 1n, power, power + 1n].flatMap((near) => [near, -near]),
)

const integers = (min: bigint, max: bigint) =>
  fc.oneof(fc.bigInt({ min, max }), fc.constantFrom(min, max, ...edges.filter((each) => each >= min && each <= max)))

const signed = (bits: bigint) => integers(-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n)
const below = (limit: bigint) => integers(0n, limit - 1n).map(uint)
const bytes = (size?: number) =>
  fc.uint8Array(size ? { minLength: size, maxLength: size } : {}).map(ByteString.fromBytes)
const packed = (values: fc.Arbitrary<Yson.Value>) => values.map((value) => composite(Yson.toBinary(value)))

/** Big-endian, with the sign bit turned over. */
const decimals = integers(-999_999_999n, 999_999_999n).map((digits) =>
  ByteString.fromBytes(hex((digits + 2n ** 31n).toString(16).padStart(8, "0"))),
)

const DAYS = 49_673n

const TYPES: Record<string, fc.Arbitrary<Value>> = {
  ...Object.fromEntries([8n, 16n, 32n, 64n].map((bits) => [`int${bits}`, signed(bits)])),
  ...Object.fromEntries([8n, 16n, 32n, 64n].map((bits) => [`uint${bits}`, below(2n ** bits)])),
  date: below(DAYS),
  datetime: below(DAYS * 86_400n),
  timestamp: below(DAYS * 86_400_000_000n),
  interval: signed(50n),
  date32: signed(24n),
  datetime64: signed(40n),
  timestamp64: signed(60n),
  interval64: signed(60n),
  float: fc.float(),
  double: fc.double(),
  bool: fc.boolean(),
  string: bytes(),
  utf8: fc.string({ unit: "binary" }),
  json: fc.json(),
  uuid: bytes(16),
  tz_date: bytes(4),
  void: fc.constant(null),
  "{type_name = decimal; precision = 9; scale = 2}": decimals,
  yson: fc.oneof(signed(64n), below(2n ** 64n), bytes(), fc.array(fc.double())).map((each) => any(Yson.toBinary(each))),
  "{type_name = list; item = uuid}": packed(fc.array(bytes(16))),
  "{type_name = struct; members = [{name = z; type = uint64}; {name = a; type = string}]}": packed(
    fc.tuple(below(2n ** 64n), bytes()),
  ),
  "{type_name = tuple; elements = [{type = int64}; {type = bool}]}": packed(fc.tuple(signed(64n), fc.boolean())),
  "{type_name = variant; members = [{name = a; type = int8}; {name = b; type = string}]}": packed(
    fc.oneof(fc.tuple(fc.constant(0n), signed(8n)), fc.tuple(fc.constant(1n), bytes())),
  ),
  "{type_name = dict; key = string; value = double}": packed(fc.array(fc.tuple(bytes(), fc.double()))),
  "{type_name = optional; item = int64}": packed(fc.tuple(fc.option(signed(64n)))),
}

const columns = Object.keys(TYPES).map((type, index) => {
  return `{name = c${index}; type_v3 = ${type === "void" ? type : `{type_name = optional; item = ${type}}`}}`
})
const everyType = `[${columns.join(";")}]`
const layout = new RowLayout(schema(everyType))
const rows: fc.Arbitrary<Row> = fc.tuple(...Object.values(TYPES).map((values) => fc.option(values)))

describe("rows", () => {
  it("of every type come back from the codec with the same bytes", () => {
    const writer = new RowWriter()
    const roundTrip = (row: Row): void => {
      expect(decodeRow(layout.encode(writer, layout.decode(encodeRow(row))))).toEqual(row)
    }
    fc.assert(fc.property(rows, roundTrip), { numRuns: 300 })
  })

  it("of every type pass through a handler unchanged", async () => {
    const [In, Out] = [FlowStreams.raw("in"), FlowStreams.raw("out")]
    const copy = Computation.make("copy", {
      inputs: [In],
      outputs: [Out],
      onMessage: ({ payload }) => OutputCollector.addMessage(Out, payload),
    })
    const job = await startJob(copy, { streams: { in: everyType, out: everyType } })
    const sample = fc.sample(rows, 200)
    expect(rowsOf(await job.process(batch(sample.map((row) => message("ann", null, { row })))))).toEqual(sample)
  })

  it("hold integers exactly on both sides of every power of two", () => {
    const pair = new RowLayout(schema("[{name = signed; type = int64}; {name = unsigned; type = uint64}]"))
    for (const edge of edges) {
      const [int, unsigned] = [BigInt.asIntN(64, edge), BigInt.asUintN(64, edge)]
      const cells = [Cell.integer(int), Cell.integer(unsigned)]
      expect(pair.decode(encodeRow([int, uint(unsigned)]))).toEqual(cells)
      expect(pair.encode(new RowWriter(), cells)).toEqual(encodeRow([int, uint(unsigned)]))
    }
  })

  it("take a composite value under the code of any, and a bare scalar in an any column", () => {
    const loose = new RowLayout(
      schema("[{name = a; type_v3 = {type_name = list; item = int8}}; {name = b; type = any}]"),
    )
    expect(loose.decode(encodeRow([any("[1]"), uint(7)]))).toEqual(["[1;]", "7u"])
  })

  it.each([
    ["01 01 00 03 06", "format 1"],
    ["00 02 00 03 06 01 03 06", "has 2 values"],
    ["00 01 01 03 06", "the id 1"],
    ["00 01 00 03", "cut short"],
    ["00 01 00 03 06 00", "1 bytes follow"],
    ["00 01 00 03 ff ff ff ff ff ff ff ff ff 02", "more than 64 bits"],
    ["00 01 00 10 ff ff ff ff ff ff ff ff 7f", "cut short"],
    ["00 ff ff ff ff 0f", "cut short"],
    ["00 01 00 10 01 61", 'column "n": expected an integer'],
    ["00 01 00 11 01 7b", 'column "n"'],
  ])("refuse %s", (malformed, cause) => {
    expect(() => new RowLayout(schema("[{name = n; type = int64}]")).decode(hex(malformed))).toThrow(cause)
  })

  it("that are mutated or random are refused, or decode to cells that can be written again", () => {
    const writer = new RowWriter()
    const valid = fc.constantFrom(...fc.sample(rows, 50).map(encodeRow))
    const head = encodeRow(layout.schema.columns.map(() => null)).subarray(0, 3)
    const random = fc.uint8Array({ maxLength: 200, size: "max" })
    const samples = fc.sample(
      fc.oneof(
        mutated(valid),
        mutated(valid),
        random,
        random.map((tail) => Buffer.concat([head, tail])),
      ),
      6000,
    )
    let refused = 0
    for (const sample of samples) {
      let cells: Cell.Row
      try {
        cells = layout.decode(Buffer.from(sample))
      } catch (error) {
        expect(error, Buffer.from(sample).toString("hex")).toBeInstanceOf(IllegalArgument)
        refused++
        continue
      }
      expect(layout.decode(layout.encode(writer, cells))).toEqual(cells)
    }
    expect(refused).toBeGreaterThan(samples.length / 2)
    expect(refused).toBeLessThan(samples.length)
  })
})
