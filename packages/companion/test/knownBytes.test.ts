// Byte strings whose meaning is known from outside: from upstream's tests, or worked out by hand from its source.
import { describe, expect, it } from "vitest"
import { guidText } from "../src/internal/wire/messages.ts"
import { decodeUntyped, RowLayout } from "../src/internal/wire/RowLayout.ts"
import { RowWriter } from "../src/internal/wire/RowWriter.ts"
import { typeOf } from "../src/internal/wire/schema.ts"
import { counter, withTable } from "./computations.ts"
import { batch, message, serve, startJob } from "./support.ts"
import { schema } from "./worker/JobSpec.ts"
import { encode } from "./worker/protocol.ts"
import { batchRequest } from "./worker/request.ts"
import { any, composite, decodeRow, encodeRow, hex, toCells, uint } from "./worker/rows.ts"

const layoutOf = (...types: Array<string>): RowLayout =>
  new RowLayout(schema(`[${types.map((type, index) => `{name = c${index}; type_v3 = ${type}}`).join(";")}]`))

const optional = (type: string): string => `{type_name = optional; item = ${type}}`

describe("known rows", () => {
  const rows = [
    { bytes: "00 01 00 03 06", types: ["int64"], values: [3n], cells: [3] },
    { bytes: "00 01 00 10 02 74 70", types: ["string"], values: ["tp"], cells: ["tp"] },
    {
      bytes: "00 02 00 10 04 66 6c 6f 77 01 04 01",
      types: ["string", "uint64"],
      values: ["flow", uint(1)],
      cells: ["flow", 1],
    },
    { bytes: "00 02 00 03 01 01 10 02 6f 6b", types: ["int64", "string"], values: [-1n, "ok"], cells: [-1, "ok"] },
    { bytes: "00 01 00 05 00 00 00 00 00 00 f0 3f", types: ["double"], values: [1], cells: [1] },
    {
      bytes: "00 02 00 04 ac 02 01 10 02 68 69",
      types: ["uint64", "string"],
      values: [uint(300), "hi"],
      cells: [300, "hi"],
    },
    {
      bytes: "00 03 00 02 01 02 02 02",
      types: ["int64", "string", "yson"].map(optional),
      values: [null, null, null],
      cells: [null, null, null],
    },
    {
      bytes: "00 03 00 02 01 10 01 70 02 04 80 e2 cf aa 06",
      types: [optional("uint64"), "string", "uint64"],
      values: [null, "p", uint(1_700_000_000)],
      cells: [null, "p", 1_700_000_000],
    },
    {
      bytes: "00 02 00 03 ff ff ff ff ff ff ff ff ff 01 01 04 ff ff ff ff ff ff ff ff ff 01",
      types: ["int64", "uint64"],
      values: [-(2n ** 63n), uint(2n ** 64n - 1n)],
      cells: [-(2n ** 63n), 2n ** 64n - 1n],
    },
    { bytes: "00 00", types: [], values: [], cells: [] },
  ]

  it.each(rows)(
    "$bytes is read and written by the server and by the test worker",
    ({ bytes, types, values, cells }) => {
      const layout = layoutOf(...types)
      expect(layout.decode(hex(bytes))).toEqual(cells)
      expect(layout.encode(new RowWriter(), cells)).toEqual(hex(bytes))
      expect(decodeRow(hex(bytes))).toEqual(values)
      expect(encodeRow(values)).toEqual(hex(bytes))
    },
  )

  it("reads text YSON in an any and a composite value, and keeps its bytes", () => {
    const bytes = hex("00 03 00 06 01 01 11 05 7b 61 3d 31 7d 02 12 05 5b 31 3b 32 5d")
    const layout = layoutOf("bool", optional("yson"), "{type_name = list; item = int64}")
    const cells = layout.decode(bytes)
    expect(cells).toEqual([true, '{"a"=1;}', "[1;2;]"])
    expect(encodeRow([true, any("{a=1}"), composite("[1;2]")])).toEqual(bytes)
    expect(layout.encode(new RowWriter(), cells, bytes)).toEqual(bytes)
    expect(toCells(layout.schema, decodeRow(layout.encode(new RowWriter(), cells)))).toEqual(cells)
  })

  it.each(["00 01 00 ef 01", "00 01 00 00", "00 01 00 01"])(
    "refuses the sentinel in %s, which is not data",
    (bytes) => {
      expect(() => layoutOf("int64").decode(hex(bytes))).toThrow(/column "c0".* not data/)
      expect(() => decodeUntyped(hex(bytes))).toThrow("not data")
    },
  )

  it("tells no row from a row of no values", () => {
    expect(() => layoutOf().decode(hex(""))).toThrow("there is no row")
  })
})

describe("known messages", () => {
  const guid = "09 04 00 00 00 03 00 00 00 11 02 00 00 00 01 00 00 00"
  const id = { first: 0x3_0000_0004n, second: 0x1_0000_0002n }

  it("reads and writes the GUID 1-2-3-4", () => {
    const decoded = typeOf("Guid").decode(hex(guid))
    expect(guidText(decoded as never)).toBe("1-2-3-4")
    expect(typeOf("Guid").encode(decoded).finish()).toEqual(hex(guid))
    expect(encode("Guid", id)).toEqual(hex(guid))
  })

  it("answers that a job is not found", async () => {
    const request = encode("ReqProcessBatch", { request_id: id, job_id: id, computation_id: "counter" })
    const reply = await (await serve(counter)).connect().send("ProcessBatch", request)
    expect(reply).toEqual(hex(`0a 12 ${guid} 12 12 ${guid} 22 04 08 00 10 00 28 02`))
  })

  it.each([
    ["sets", "add", "0a 02 2f 73 1a 16 0a 0b 00 02 00 04 ac 02 01 10 02 68 69 10 00 1a 05 00 01 00 03 06"],
    ["resets", "clear", "0a 02 2f 73 1a 0f 0a 0b 00 02 00 04 ac 02 01 10 02 68 69 10 01"],
  ])("%s a state", async (_, text, state) => {
    const job = await startJob(counter, withTable())
    const given = batch([message("hi", text, { key: [uint(300), "hi"] })], { load: () => ({ count: 2n }) })
    const request = encode("ReqProcessBatch", { ...job.ids, ...batchRequest(job.shape, given) })
    const data = Buffer.concat([Uint8Array.of(0x1a, hex(state).length + 2, 0x1a, hex(state).length), hex(state)])
    expect((await job.connection.send("ProcessBatch", request)).toString("hex")).toContain(data.toString("hex"))
  })
})
