import { describe, expect, it } from "@effect/vitest"
import { Yson } from "@weir/yson"
import { Effect, Fiber, Redacted, Stream } from "effect"
import { once } from "node:events"
import { gunzipSync, gzipSync } from "node:zlib"
import { binary, closedAddress, connect, errorJson, EVENTS, mock, selfSigned, USERS, yson } from "./support.ts"

const direct = Effect.fnUntraced(function* (answer, options = {}) {
  const server = yield* mock(answer)
  return { ...server, ...(yield* connect(server.address, { discovery: false, ...options })) }
})

const parametersOf = (request) => yson(request.headers["x-yt-parameters"])

describe("requests", () => {
  it.live("share one connection", () =>
    Effect.gen(function* () {
      const { cypress, sockets } = yield* direct((response, _, count) =>
        count === 2 ? response.writeHead(400).end(errorJson(500, "No")) : response.end("{value=1}"),
      )
      for (let count = 0; count < 5; count++) yield* Effect.ignore(cypress.get("//tmp"))
      expect(sockets).toHaveLength(1)
    }),
  )

  it.live("carry any text in ASCII headers, and a long one in parts", () =>
    Effect.gen(function* () {
      const { tables, requests } = yield* direct((response) => response.end())
      const text = 'é\r\n"\udcff'
      yield* Stream.runDrain(tables.select(text))
      expect(requests[0].headers["x-yt-parameters"]).toMatch(/^[ -~]+$/)
      expect(parametersOf(requests[0]).get("query")).toBe(text)

      yield* Stream.runDrain(tables.select(text.repeat(1000)))
      const parts = Object.entries(requests[1].headers).filter(([name]) => name.startsWith("x-yt-parameters-"))
      expect(parts.length).toBeGreaterThan(1)
      const joined = Buffer.from(parts.map(([, part]) => part).join(""), "base64")
      expect(Yson.parseUnsafe(joined).get("query")).toBe(text.repeat(1000))
    }),
  )

  it.live("are gzipped when large, and so are replies", () =>
    Effect.gen(function* () {
      const { tables, requests } = yield* direct((response, { url }) =>
        response
          .writeHead(200, { "Content-Encoding": "gzip" })
          .end(url.endsWith("insert_rows") ? "" : gzipSync(binary("{text=a}"))),
      )
      yield* tables.insertCells("//q", EVENTS, [["x".repeat(50_000)]])
      expect(gunzipSync(requests[0].body)).toEqual(Buffer.from(binary(`{text=${"x".repeat(50_000)}}`)))
      expect(requests[0].headers["x-yt-input-format"]).toContain("enable_null_to_yson_entity_conversion=%false")
      expect(yield* Stream.runCollect(tables.selectCells("q", EVENTS))).toEqual([["a"]])
    }),
  )

  it.live("are refused once the client's scope has closed", () =>
    Effect.gen(function* () {
      const server = yield* mock((response) => response.end("{value=1}"))
      const { cypress } = yield* Effect.scoped(connect(server.address))
      expect((yield* Effect.flip(cypress.get("//tmp"))).message).toContain("scope is closed")
      expect(server.requests).toEqual([])
    }),
  )
})

describe("errors", () => {
  it.live("keep the whole tree, with exact numbers and decoded text, and tell it in one line", () =>
    Effect.gen(function* () {
      const inner = `{"code":500,"message":"No child\\n\\"\\u00c3\\u00a9\\"","attributes":{"at":18446744073709551615}}`
      const tree = `{"code":1,"message":"Cannot get","attributes":{"big":"${"x".repeat(40_000)}"},"inner_errors":[${inner}]}`
      const { cypress, address } = yield* direct((response) =>
        response.writeHead(400, { "X-YT-Error": tree, "X-YT-Request-Id": "1-2-3-4" }).end(tree),
      )
      const error = yield* Effect.flip(cypress.get("//tmp/é"))
      expect(error.message).toBe(`get //tmp/é at ${address}: Cannot get: No child "é" (code 500)`)
      expect(error).toMatchObject({ reason: "NoSuchPath", isRetryable: false, requestId: "1-2-3-4" })
      expect(error.find(500).attributes.get("at")).toEqual(new Yson.Uint64(2n ** 64n - 1n))
      expect(error.find(501)).toBeUndefined()
    }),
  )

  it.live.each([
    ["plain", {}, binary("{text=a}")],
    ["gzipped", { "Content-Encoding": "gzip" }, gzipSync(binary("{text=a}"))],
    ["cut-off gzipped", { "Content-Encoding": "gzip" }, gzipSync(binary("{text=a}")).subarray(0, -8)],
  ])("are found in the trailer of a %s reply", ([, headers, body]) =>
    Effect.gen(function* () {
      const { tables } = yield* direct((response) => {
        response.writeHead(200, headers).write(body)
        response.addTrailers({ "X-YT-Error": errorJson(1710, "Too many rows") })
        response.end()
      })
      const error = yield* Effect.flip(Stream.runDrain(tables.select("* from [//t]")))
      expect(error.message).toMatch(/^select_rows \/\/t at .*Too many rows \(code 1710\)$/)
    }),
  )

  it.live.each([
    ["a web page", (response) => response.end("<html>Hello</html>"), "Failed", "is not YSON"],
    [
      "a balancer's error",
      (response) => response.writeHead(502).end("Bad\ngateway"),
      "Unavailable",
      "502: Bad gateway",
    ],
    ["too few rows", (response) => response.end(), "Failed", "0 rows for 1 keys"],
    ["half a row", (response) => response.end(binary("{name=abc}").subarray(0, -4)), "Failed", "is not YSON"],
    ["another type", (response) => response.end(binary("{name=1}")), "Invalid", 'column "name": expected a string'],
    ["silence", () => {}, "Unavailable", "no reply within 200 ms"],
    ["a stalled body", (response) => response.write("{"), "Unavailable", "nothing came for 200 ms"],
    ["a broken body", (response) => response.write("#;", () => response.destroy()), "Unavailable", "broke off"],
  ])("tell of %s", ([, answer, reason, message]) =>
    Effect.gen(function* () {
      const requestTimeout = message.includes("200 ms") ? 200 : undefined
      const { tables } = yield* direct(answer, { requestTimeout, retry: { attempts: 1 } })
      const error = yield* Effect.flip(tables.lookupCells("//t", USERS, [[1]]))
      expect(error.message).toContain(message)
      expect(error.reason).toBe(reason)
    }),
  )

  it.live("name an unreachable proxy; a write that never left is not of unknown outcome", () =>
    Effect.gen(function* () {
      const address = yield* closedAddress
      for (const discovery of [true, false]) {
        const { tables } = yield* connect(address, { discovery })
        const error = yield* Effect.flip(tables.insertCells("//q", EVENTS, [["a"]]))
        expect(error.reason).toBe("Unavailable")
        expect(error.message).toMatch(new RegExp(`^insert_rows //q at ${address}: .*ECONNREFUSED.*after 3 attempts`))
      }
    }),
  )

  it.live("end the retries at the time limit", () =>
    Effect.gen(function* () {
      const retry = { attempts: 1_000_000, baseDelay: 5, within: 0 }
      const { cypress, requests } = yield* direct((response) => response.writeHead(429).end(), { retry })
      expect((yield* Effect.flip(cypress.get("//tmp"))).reason).toBe("Unavailable")
      expect(requests).toHaveLength(1)
    }),
  )
})

describe("a stream", () => {
  it.live("gives rows before the reply ends, and hangs up when the reader stops", () =>
    Effect.gen(function* () {
      let closed
      const { tables } = yield* direct((response) => {
        closed = once(response, "close")
        response.write(binary("{text=a};{text=b}"))
      })
      expect(yield* Stream.runCollect(Stream.take(tables.selectCells("q", EVENTS), 2))).toEqual([["a"], ["b"]])
      yield* Effect.promise(() => closed)
    }),
  )

  it.live("is retried before its first row, and never after", () =>
    Effect.gen(function* () {
      let open
      const { tables, requests } = yield* direct((response, _, count) =>
        count === 1 ? response.destroy() : (open = response).write(binary("{text=a}")),
      )
      const seen = []
      const reading = Stream.runForEach(tables.selectCells("q", EVENTS), (row) =>
        Effect.sync(() => (seen.push(row), open.destroy())),
      )
      expect((yield* Effect.flip(reading)).reason).toBe("Unavailable")
      expect([seen, requests.length]).toEqual([[["a"]], 2])
    }),
  )

  it.live("hangs up when it is interrupted while it waits", () =>
    Effect.gen(function* () {
      let arrive
      const arrived = new Promise((resolve) => (arrive = resolve))
      const { tables } = yield* direct((response) => arrive({ closed: once(response, "close") }))
      const fiber = yield* Effect.forkChild(Stream.runDrain(tables.select("q")))
      const { closed } = yield* Effect.promise(() => arrived)
      yield* Fiber.interrupt(fiber)
      expect(yield* Effect.promise(() => closed)).toEqual([])
    }),
  )
})

describe("the token", () => {
  const token = Redacted.make("the-token")
  const listing = (hosts, tls?) => mock((response) => response.end(JSON.stringify(hosts)), tls)
  const append = (client) => client.tables.insertCells("//q", EVENTS, [["a"]])

  it.live("goes to a listed proxy that works, and the list is asked for once", () =>
    Effect.gen(function* () {
      const data = yield* mock((response) => response.end())
      const entry = yield* listing([yield* closedAddress, data.address])
      const client = yield* connect(entry.address, { token, proxyRole: "a&b" })
      yield* Effect.forEach(Array.from({ length: 10 }), () => append(client), { concurrency: 10 })
      expect(data.requests.map(({ headers }) => headers.authorization)).toEqual(Array(10).fill("OAuth the-token"))
      expect(entry.requests.map(({ url }) => url)).toEqual(["/hosts?role=a%26b"])
    }),
  )

  it.live("goes to the configured address when the list is empty", () =>
    Effect.gen(function* () {
      const entry = yield* mock((response, { url }) => response.end(url === "/hosts" ? "[]" : ""))
      yield* append(yield* connect(entry.address, { token }))
      expect(entry.requests.map(({ url }) => url)).toEqual(["/hosts", "/api/v4/insert_rows"])
    }),
  )

  it.live("reaches no listed proxy, and the error suggests turning discovery off", () =>
    Effect.gen(function* () {
      const entry = yield* listing([yield* closedAddress])
      const error = yield* Effect.flip(append(yield* connect(entry.address, { token })))
      expect(error.message).toContain("turn discovery off")
    }),
  )

  it.live("does not follow a redirect", () =>
    Effect.gen(function* () {
      const other = yield* mock((response) => response.end("[]"))
      const entry = yield* mock((response, { url }) =>
        response.writeHead(307, { Location: `http://${other.address}${url}` }).end(),
      )
      for (const discovery of [true, false]) {
        const error = yield* Effect.flip(append(yield* connect(entry.address, { token, discovery })))
        expect(error.message).toContain("307")
      }
      expect(other.sockets).toEqual([])
    }),
  )

  it.live("stays on https, and needs a trusted certificate", () =>
    Effect.gen(function* () {
      const tls = selfSigned()
      const plain = yield* mock((response) => response.end())
      const secure = yield* mock((response) => response.end(), tls)
      const good = yield* listing([`http://${plain.address}`, secure.address], tls)
      const bad = yield* listing([`http://${plain.address}`], tls)

      const untrusted = yield* Effect.flip(append(yield* connect(`https://${good.address}`, { token })))
      expect(untrusted.message).toMatch(/self.signed certificate.*`ca` option/)
      expect(good.requests).toEqual([])

      yield* append(yield* connect(`https://${good.address}`, { token, ca: tls.cert }))
      expect(secure.requests[0].headers.authorization).toBe("OAuth the-token")
      const refused = yield* Effect.flip(append(yield* connect(`https://${bad.address}`, { token, ca: tls.cert })))
      expect(refused.message).toContain("https address")
      expect(plain.sockets).toEqual([])
    }),
  )
})
