import { Column, TableSchema } from "@weir/core"
import { Yson } from "@weir/yson"
import { ConfigProvider, Effect } from "effect"
import { execFileSync } from "node:child_process"
import { readFileSync } from "node:fs"
import * as Http from "node:http"
import * as Https from "node:https"
import { join } from "node:path"
import { scratchFolder } from "../../../test-support/files.ts"
import { YtHttp } from "../src/index.ts"

/** In place of the real environment, so that no test meets a real proxy or token. */
export const withEnvironment = (variables = {}) =>
  Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromEnv({ env: variables }))

const quickRetries = { attempts: 3, baseDelay: 1, maxDelay: 2 }

export const connect = (proxy: string, options: YtHttp.Options = {}) =>
  YtHttp.make({ proxy, retry: quickRetries, ...options }).pipe(withEnvironment())

export const columns = (named) => Column.toSchema(named).columns

export const USERS = TableSchema.sorted(
  columns({ id: Column.Int64 }),
  columns({ name: Column.String, visits: Column.Int64 }),
)
export const EVENTS = Column.toSchema({ text: Column.String })

export const yson = (text: string) => Yson.parseUnsafe(text)

export const binary = (fragment: string) => Yson.toBinaryListFragment(yson(`[${fragment}]`))

export const errorJson = (code: number, message: string) =>
  JSON.stringify({ code: 1, message: "Outer", inner_errors: [{ code, message }] })

/** A server on loopback. `answer` gets the response, and the request with its whole body. */
export const mock = (answer, tls?) =>
  Effect.acquireRelease(
    Effect.promise(async () => {
      const requests = []
      const sockets = []
      const listener = async (incoming, response) => {
        const body = Buffer.concat(await incoming.toArray().catch(() => []))
        const request = { method: incoming.method, url: incoming.url, headers: incoming.headers, body }
        requests.push(request)
        answer(response, request, requests.length)
      }
      const settings = { maxHeaderSize: 2 ** 20, ...tls }
      const server = (tls ? Https : Http).createServer(settings, listener)
      server.on("connection", (socket) => sockets.push(socket))
      await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve))
      const close = () =>
        new Promise((resolve) => {
          server.close(resolve)
          server.closeAllConnections()
        })
      return { address: `127.0.0.1:${server.address().port}`, requests, sockets, close }
    }),
    (server) => Effect.promise(server.close),
  )

/** The address of a mock that has stopped. */
export const closedAddress = Effect.scoped(
  Effect.map(
    mock(() => {}),
    (server) => server.address,
  ),
)

export const selfSigned = () => {
  const folder = scratchFolder()
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(folder, name))
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test"
  const names = ["-addext", "subjectAltName=IP:127.0.0.1"]
  execFileSync("openssl", [...request.split(" "), ...names, "-keyout", key, "-out", cert], { stdio: "ignore" })
  return { key: readFileSync(key, "utf8"), cert: readFileSync(cert, "utf8") }
}
