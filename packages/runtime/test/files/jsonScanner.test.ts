import { setFlagsFromString } from "node:v8"
import { runInNewContext } from "node:vm"
import { describe, expect, it } from "@effect/vitest"
import { type Cell, TableSchema } from "@weir/core"
import { ByteString } from "@weir/yson"
import fc from "fast-check"
import type { Block, Decoder } from "../../src/internal/formats/Format.ts"
import { jsonLines, parsingDecoder } from "../../src/internal/formats/jsonLines.ts"
import { JsonScanner, targetsOf } from "../../src/internal/formats/JsonScanner.ts"
import { column, ID_AND_NAME, schemaOf } from "./support.ts"

const bytesOf = (text: string): Buffer => Buffer.from(ByteString.toBytes(text))

const blockOf = (bytes: Buffer, until: Block["until"] = "end"): Block => ({ bytes, line: 1, follows: "nothing", until })

const scanningDecoder = (schema: TableSchema.TableSchema): Decoder => jsonLines.decoder(schema, () => {})

/** All that the decoder says about `bytes`. It goes on after each bad line. */
const transcript = (decoder: Decoder, bytes: Buffer, until: Block["until"]): Array<unknown> => {
  const said: Array<unknown> = []
  for (let at = 0; at < bytes.length;) {
    const { after, ...decoded } = decoder.decode(blockOf(bytes.subarray(at), until))
    said.push({ ...decoded, places: decoded.rows.map((_, index) => after(index)) })
    at += decoded.next.offset
    if (decoded.failure !== undefined || decoded.next.offset === 0) at = bytes.indexOf("\n", at) + 1 || bytes.length
  }
  return said
}

const words = (text: string): fc.Arbitrary<string> => fc.constantFrom(...text.split(" "))

const mostly = <A>(usual: fc.Arbitrary<A>, rare: fc.Arbitrary<A>): fc.Arbitrary<A> =>
  fc.oneof({ arbitrary: usual, weight: 12 }, rare)

const digits = fc.string({ unit: words("0 1 2 3 4 5 6 7 8 9"), minLength: 1, maxLength: 18, size: "max" })
const nearLimit = fc
  .tuple(fc.constantFrom(7n, 8n, 31n, 32n, 53n, 63n, 64n), fc.bigInt(-2n, 2n), words(" -"))
  .map(([bits, step, sign]) => `${sign}${2n ** bits + step}`)
const integer = fc.oneof(fc.nat(127).map(String), fc.bigInt(-(2n ** 63n), 2n ** 64n).map(String), nearLimit)
const double = fc.oneof(
  integer,
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.tuple(words("0 -0 7 -31 123456789"), digits, words("   e5 E-7 e+300")).map(([a, b, c]) => `${a}.${b}${c}`),
)
const letter = mostly(
  words("a b 7 , : } ! # [ ] \x7f"),
  words(String.raw`é 🌊 \" \\ \n \u0041 \ud800` + " \udcff \ufffd"),
)
const string = fc.string({ unit: letter, maxLength: 20, size: "max" }).map((text) => `"${text}"`)
const boolean = words("true false")
const oddity = words(
  '-0 -0.0 01 -01 - +1 1. .5 1e 1e+ 1e3 14.0 1e-400 1e999 3.5e38 1.0000000000000000001 100000000000000000000000 0x1 NaN nul truE "1" "nan" "\t" [] [1] {} {"a":1} ',
)
const anything = fc.oneof(double, string, boolean, oddity)

/** For each `type_v3`, the JSON that mostly suits it. */
const VALUES: Record<string, fc.Arbitrary<string>> = {
  int8: integer,
  int64: integer,
  uint32: integer,
  uint64: integer,
  timestamp: integer,
  double,
  float: double,
  bool: boolean,
  string,
  utf8: string,
  tz_date: string,
  json: words('"1" "[]" "{"'),
  uuid: words('"123e4567-e89b-12d3-a456-426614174000" "123E4567-E89B-12D3-A456-426614174000" "a"'),
  "{type_name=decimal;precision=5;scale=2}": words('"1.50" "nan" "1234" 1.5 2'),
  "{type_name=tagged;tag=t;item=int64}": integer,
  "{type_name=list;item=int64}": words("[] [1]"),
  "{type_name=optional;item=int64}": words("[1] 1"),
  yson: anything,
  null: words("null"),
}

const fields = fc.uniqueArray(
  fc.record({
    name: words(String.raw`a b ab ac hit_id hit_ix hit_time имя __proto__ 1 a\n a"`),
    type: fc.constantFrom(...Object.keys(VALUES)),
    role: fc.constantFrom("optional", "optional", "required", "unknown"),
  }),
  { selector: ({ name }) => name, minLength: 1, maxLength: 4 },
)

type Field = typeof fields extends fc.Arbitrary<Array<infer A>> ? A : never

/** Puts `text` in place of `count` bytes. */
const edit = fc.record({
  at: fc.nat(),
  count: fc.nat(2),
  text: fc.constantFrom("", ...'{}[]",:\\ \t\r\n\0\x1f\f-+.eE01an\udcc3\ufeff'),
})

const lineOf = (all: ReadonlyArray<Field>, usualBlank: string): fc.Arbitrary<Buffer> => {
  const blank = mostly(fc.constant(usualBlank), fc.constantFrom("", " ", "\t", "\r", "  "))
  const pairs = all.map(({ name, type }) =>
    fc
      .tuple(blank, mostly(mostly(VALUES[type], fc.constant("null")), anything), blank)
      .map(([before, value, after]) => `"${name.replace('"', '\\"')}":${before}${value}${after}`),
  )
  const inOrder = fc.tuple(...pairs)
  const inAnyOrder = fc.array(fc.oneof(...pairs), { maxLength: 5 })
  return fc
    .tuple(fc.oneof({ arbitrary: inOrder, weight: 3 }, inAnyOrder), blank, fc.array(edit, { maxLength: 2 }), fc.nat(3))
    .map(([members, space, edits, chance]) => {
      let bytes = bytesOf(`{${members.join(`,${space}`)}}${space}`)
      for (const { at, count, text } of chance === 0 ? edits : []) {
        const start = at % (bytes.length + 1)
        bytes = Buffer.concat([bytes.subarray(0, start), bytesOf(text), bytes.subarray(start + count)])
      }
      return Buffer.concat([bytes, bytesOf("\n")])
    })
}

const files = fc.tuple(fields, fc.constantFrom("", " ")).chain(([all, blank]) =>
  fc.record({
    schema: fc.constant(
      TableSchema.make(
        all
          .filter(({ role }) => role !== "unknown")
          .map(({ name, type, role }) => column(name, role === "optional" ? `${type}?` : type)),
      ),
    ),
    lines: fc.array(lineOf(all, blank), { minLength: 1, maxLength: 20, size: "max" }),
  }),
)

describe("the JSON Lines scanner", () => {
  it("gives no row that parsing would refuse or read otherwise", () => {
    let scanned = 0
    const property = fc.property(files, ({ schema, lines }) => {
      const bytes = Buffer.concat(lines)
      const scanner = new JsonScanner(targetsOf(schema), bytes)
      const parser = parsingDecoder(schema)
      for (let at = 0, end = 0; at < bytes.length; at = end) {
        end = bytes.indexOf("\n", at) + 1
        const row = scanner.scan(at)
        if (row === undefined) continue
        scanned++
        expect([[row], scanner.next]).toEqual([parser.decode(blockOf(bytes.subarray(at, end))).rows, end])
      }
    })
    fc.assert(property, { numRuns: 1500 })
    expect(scanned).toBeGreaterThan(1500)
  })

  it("changes no row, place or error of a file", () => {
    const until = fc.constantFrom("more", "open", "end")
    const property = fc.property(files, until, fc.nat(2), ({ schema, lines }, ending, cut) => {
      const whole = Buffer.concat(lines)
      const bytes = whole.subarray(0, whole.length - cut)
      expect(transcript(scanningDecoder(schema), bytes, ending)).toEqual(
        transcript(parsingDecoder(schema), bytes, ending),
      )
    })
    fc.assert(property, { numRuns: 500 })
  })

  it("agrees with parsing on every change of one byte in a usual line", () => {
    const schema = schemaOf({ id: "int64", name: "string?", ok: "bool?", x: "double?" })
    const line = bytesOf('{"id": -10,"name":"abcdefghi","ok":true,"x":0.5e1,"y":null,"z":1.5}\n')
    const parser = parsingDecoder(schema)
    const targets = targetsOf(schema)
    for (let at = 0; at < line.length - 1; at++) {
      for (let byte = 0; byte < 256; byte++) {
        const changed = Buffer.from(line).fill(byte, at, at + 1)
        const scanner = new JsonScanner(targets, Buffer.concat([line, changed]))
        scanner.scan(0)
        const row = scanner.scan(line.length)
        if (row !== undefined) expect([row]).toEqual(parser.decode(blockOf(changed)).rows)
      }
    }
  })

  it("loses no line where long runs of them are declined", () => {
    const lines = Array.from({ length: 10_000 }, (_, id) => ({ id, name: id % 8000 < 4000 ? "a\n" : "a" }))
    const bytes = bytesOf(lines.map((line) => `${JSON.stringify(line)}\n`).join(""))
    const decoder = scanningDecoder(ID_AND_NAME)
    expect(transcript(decoder, bytes, "end")).toEqual(transcript(parsingDecoder(ID_AND_NAME), bytes, "end"))
  })

  it.each<[string, Cell.Row]>([
    ['{"id":1,"name":"a"}', [1, "a", null]],
    ['{ "name" : "привет", "id" : -0 }\r', [0, "привет", null]],
    ['{"id": 9007199254740993, "x": -0.25, "name": null}', [9007199254740993n, null, -0.25]],
    ['{"a":true,"b":"c","d":1e9,"id":2,"x":0.30000000000000004}', [2, null, 0.1 + 0.2]],
  ])("takes %j itself", (line, row) => {
    const targets = targetsOf(schemaOf({ id: "int64", name: "string?", x: "double?" }))
    expect(new JsonScanner(targets, bytesOf(`${line}\n`)).scan(0)).toEqual(row)
  })

  it.each(['{"id":"1","x":1.5}', '{"id":1,"x":"1.5"}', '{"id":1,"X":1.5}'])("leaves %s to the parser", (line) => {
    const decoder = scanningDecoder(schemaOf({ id: "int64", x: "double?" }))
    expect(decoder.decode(blockOf(bytesOf(`${line}\n`))).rows).toEqual([[1, 1.5]])
  })

  it("gives strings that do not keep their block in memory", () => {
    setFlagsFromString("--expose-gc")
    const collect: () => void = runInNewContext("gc")
    const heapUsed = (): number => (collect(), process.memoryUsage().heapUsed)
    const decoder = scanningDecoder(ID_AND_NAME)
    const before = heapUsed()
    const kept = Array.from({ length: 400 }, (_, id) => {
      const line = JSON.stringify({ id, name: "n".repeat(10 + (id % 5)) })
      return decoder.decode(blockOf(bytesOf(`${line}${" ".repeat(60_000)}\n`))).rows[0]
    })
    expect(heapUsed() - before).toBeLessThan((kept.length * 60_000) / 10)
  })
})
