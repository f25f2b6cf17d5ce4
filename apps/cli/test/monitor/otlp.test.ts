import { once } from "node:events"
import { createServer, type IncomingMessage } from "node:http"
import type { AddressInfo } from "node:net"
import { text } from "node:stream/consumers"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import { onTestFinished, vi } from "vitest"
import { otlpLayer } from "../../src/monitor/otlp.ts"
import { RUN, totalsFiles } from "../totals.ts"
import { workspace } from "../weir.ts"

const collector = async (status = 200) => {
  const received: Array<Pick<IncomingMessage, "url" | "headers"> & { body: string }> = []
  const server = createServer(async (request, response) => {
    received.push({ url: request.url, headers: request.headers, body: await text(request) })
    response.writeHead(status).end()
  }).listen(0, "127.0.0.1")
  onTestFinished(() => void server.close())
  await once(server, "listening")
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, received }
}

/** Makes one span, and gives what was logged. */
const trace = async (flag: string | undefined, env: Record<string, string> = {}): Promise<Array<string>> => {
  const logged: Array<string> = []
  await Effect.void.pipe(
    Effect.withSpan("one span"),
    Effect.provide(otlpLayer("totals", flag, env)),
    Effect.provide(Logger.layer([Logger.make(({ message }) => logged.push(String(message)))])),
    Effect.runPromise,
  )
  return logged
}

describe("spans", () => {
  it("of a run's epochs reach the collector that the variables name, before the command ends", async () => {
    const { url, received } = await collector()
    onTestFinished(() => void vi.unstubAllEnvs())
    vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
    vi.stubEnv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")
    await workspace(totalsFiles()).ok(...RUN)
    const batches = received.flatMap(({ body }) => JSON.parse(body).resourceSpans)
    expect(batches[0].resource.attributes).toContainEqual({ key: "service.name", value: { stringValue: "totals" } })
    const names = batches.flatMap((batch) => batch.scopeSpans[0].spans.map((span: { name: string }) => span.name))
    expect(names).toEqual(expect.arrayContaining([expect.stringMatching(/epoch/), expect.stringMatching(/commit/)]))
  })

  it("go to the flag's address as protobuf, with the variables' headers and name", async () => {
    const { url, received } = await collector()
    const env = {
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${url}/elsewhere`,
      OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20t",
      OTEL_SERVICE_NAME: "billing",
    }
    expect(await trace(`${url}/base`, env)).toEqual([])
    expect(received).toMatchObject([
      {
        url: "/base/v1/traces",
        headers: { "content-type": "application/x-protobuf", authorization: "Bearer t" },
        body: expect.stringMatching(/billing.*one span/s),
      },
    ])
  })

  it.each([{ OTEL_SDK_DISABLED: "true" }, { OTEL_TRACES_EXPORTER: "none" }])("stay at home with %o", async (env) => {
    const { url, received } = await collector()
    expect([await trace(undefined, { OTEL_EXPORTER_OTLP_ENDPOINT: url, ...env }), received]).toEqual([[], []])
  })

  it("that the collector refuses cost one warning, which shows no token", async () => {
    const { url } = await collector(401)
    expect(await trace(`${url}/?token=secret`)).toEqual([
      `Cannot export spans to ${url}: it answers 401. The run goes on without them.`,
    ])
  })

  it("that cannot be exported as asked are an error by flag, and a warning by variable", async () => {
    const { url } = await collector()
    await expect(trace(url.replace("http://", ""))).rejects.toThrow("must be a URL")
    await expect(trace(url.replace("//", "//u:secret@"))).rejects.toThrow("belongs in OTEL_EXPORTER_OTLP_HEADERS")
    await expect(trace(url, { OTEL_BSP_MAX_QUEUE_SIZE: "many" })).rejects.toThrow(
      /Cannot export.*OTEL_BSP_MAX_QUEUE_SIZE/,
    )
    expect(await trace(undefined, { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" })).toEqual([
      expect.stringContaining('http/protobuf or http/json, not "grpc"'),
    ])
  })
})
