import { gunzipSync, gzipSync } from "node:zlib"
import { describe, expect, it } from "@effect/vitest"
import { Yson } from "@weir/yson"
import { Effect } from "effect"
import * as YtStandIn from "../../src/YtStandIn.ts"
import { causeOf, client, http, rows, run, start, T, TEXT, yson } from "./support.ts"

const json = async (...args: Parameters<typeof http>) => JSON.parse((await http(...args)).body.toString())

describe("the stand-in's HTTP", () => {
  it("lists its versions and commands", async () => {
    const { address } = (await start()).standIn
    expect(await json(address, "GET", "/api")).toEqual(["v4"])
    expect(await json(address, "GET", "/api/v4")).toContainEqual({
      name: "lookup_rows",
      input_type: "tabular",
      output_type: "tabular",
      is_volatile: false,
      is_heavy: true,
    })
  })

  it("sends heavy commands away from a control proxy", async () => {
    const { standIn } = await start({ proxies: 2 })
    expect(await json(standIn.address, "GET", "/hosts")).toEqual(standIn.dataProxies)
    expect(await json(standIn.address, "GET", "/hosts?role=other")).toEqual([])
    const control = client(standIn.address)
    expect((await control.send("insert_rows", T, "{id=a}")).status).toBe(503)
    const { status, headers } = await control.send("select_rows", 'query="* from [//home/t]"')
    expect([status, headers.location]).toEqual([307, `http://${standIn.dataProxies[0]}/api/v4/select_rows`])
    expect(await client(standIn.address, { "X-YT-Suppress-Redirect": "1" }).select("* from [//home/t]")).toEqual([])
  })

  it("accepts only its token, and keeps it out of the log", async () => {
    const { standIn, send } = await start({ token: "secret" })
    expect((await send("exists", T)).status).toBe(401)
    await expect(client(standIn.address, { Authorization: "OAuth other" }).get("//home")).rejects.toThrow(/^900/)
    expect(await client(standIn.address, { Authorization: "OAuth secret" }).get("//home/t/@sorted")).toBe(true)
    expect(JSON.stringify(await run(standIn.requests))).not.toContain("secret")
  })

  it("merges the query string, a header in parts, and the body, in that order", async () => {
    const { standIn } = await start()
    const encoded = Buffer.from('{"path":"//home/x","type":"document"}').toString("base64")
    const headers = { "X-YT-Parameters-0": encoded.slice(0, 7), "X-YT-Parameters-1": encoded.slice(7) }
    await http(standIn.address, "POST", "/api/v4/create?recursive=true&type=table", headers, '{"path":"//a/b"}')
    const [{ parameters, verb }] = await run(standIn.requests)
    expect([verb, parameters]).toEqual(["POST", yson('{recursive="true";type=document;path="//a/b"}')])
    expect(await json(standIn.address, "GET", "/api/v4/get?path=//a/b/@type")).toEqual({ value: "document" })
  })

  it("reads and writes gzipped binary YSON", async () => {
    const { address } = (await start()).standIn
    const headers = {
      "X-YT-Parameters": '{"path":"//home/t","input_format":"yson","output_format":"yson"}',
      "Content-Encoding": "gzip",
      "Accept-Encoding": "gzip",
    }
    const packed = (text: string) => gzipSync(Yson.toBinaryListFragment(rows(text)))
    const row = String.raw`{id="\xff";n=1;note=#}`
    expect((await http(address, "PUT", "/api/v4/insert_rows", headers, packed(row))).body).toHaveLength(0)
    const { body } = await http(address, "PUT", "/api/v4/lookup_rows", headers, packed(String.raw`{id="\xff"}`))
    expect(gunzipSync(body)).toEqual(Buffer.from(Yson.toBinaryListFragment(rows(row))))
  })

  it("reads and writes JSON with exact integers, bytes as code points, and doubled dollars", async () => {
    const { standIn, call, get } = await start()
    await call("create", 'type=document;path="//home/d"')
    const text = '{"$$a":[18446744073709551615,-1,1.0,null],"s":{"$attributes":{"k":true},"$value":"Ã©"}}'
    await http(standIn.address, "PUT", "/api/v4/set?path=//home/d", {}, text)
    expect(await get("//home/d")).toEqual(yson('{"$a"=[18446744073709551615u;-1;1.;#];s=<k=%true>"é"}'))
    const { body } = await http(standIn.address, "GET", "/api/v4/get?path=//home/d")
    expect(body.toString()).toBe(`{"value":${text}}`)
  })

  it.each([
    ["GET", "/api/v4/copy", {}, undefined, 404, /does not model the command "copy"/],
    ["GET", "/api/v3/get", {}, undefined, 404, /serves API v4/],
    ["POST", "/api/v4/insert_rows", {}, "{id=a}", 405, /needs PUT/],
    ["GET", "/api/v4/remove?path=//home", {}, undefined, 405, /needs POST/],
    ["GET", "/api/v4/get?path=//home&colour=red", {}, undefined, 400, /does not model the parameter "colour" of get/],
    ["GET", "/api/v4/get?path=//home&output_format=dsv", {}, undefined, 400, /does not model the format "dsv"/],
    ["GET", "/api/v4/get", {}, undefined, 400, /Missing required parameter "path"/],
    ["GET", "/api/v4/get?path=1", {}, undefined, 400, /A path is a string/],
    ["GET", "/api/v4/get", { "X-YT-Parameters": "{,}" }, undefined, 400, /X-YT-Parameters: Malformed JSON/],
    ["GET", "/api/v4/get", { "X-YT-Header-Format": TEXT, "X-YT-Parameters": "1" }, undefined, 400, /must be a map/],
    ["PUT", "/api/v4/set?path=//x", {}, '"日"', 400, /above 255/],
    ["PUT", "/api/v4/set?path=//x", {}, '{"$x":1}', 400, /out of place/],
    ["PUT", "/api/v4/set?path=//x", {}, "[".repeat(300), 400, /nests deeper/],
    ["PUT", "/api/v4/set?path=//x", { "Content-Encoding": "br" }, "1", 415, /Content-Encoding "br"/],
    ["PUT", "/api/v4/set?path=//x", { "Content-Encoding": "gzip" }, "123", 400, /cannot be decompressed/],
    ["POST", "/api/v4/remove", { "Content-Encoding": "gzip" }, "{}", 400, /cannot be compressed/],
    ["PUT", "/api/v4/insert_rows?path=//home/t", {}, "{id=a", 400, /The body/],
  ])("refuses a bad request: %s %s %j", async (verb, path, headers, body, status, message) => {
    const reply = await http((await start()).standIn.address, verb, path, headers, body)
    expect(reply.status).toBe(status)
    expect(causeOf(reply.headers["x-yt-error"] as string).message).toMatch(message)
  })

  it("counts requests when the log is off, and forgets them when cleared", async () => {
    const { standIn, call } = await start({ log: false, latency: 1 })
    await call("exists", T)
    expect([await run(standIn.counts), await run(standIn.requests)]).toEqual([{ exists: 1 }, []])
    await run(standIn.clearLog)
    expect(await run(standIn.counts)).toEqual({})
  })

  it("ends the requests that it holds when its scope closes", async () => {
    const { outcome } = await Effect.gen(function* () {
      const standIn = yield* YtStandIn.make()
      const stall = yield* standIn.inject({ fault: { kind: "stall" } })
      const outcome = http(standIn.address, "GET", "/hosts").catch((error) => error.code)
      yield* stall.reached
      return { outcome }
    }).pipe(Effect.scoped, run)
    expect(await outcome).toBe("ECONNRESET")
  })

  it("refuses options out of range", () =>
    expect(start({ proxies: 0 })).rejects.toThrow('"proxies" must be a whole number, from 1 to 64, but is 0'))
})
