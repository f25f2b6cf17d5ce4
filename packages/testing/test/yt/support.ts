import { type IncomingHttpHeaders, request } from "node:http"
import { Yson } from "@weir/yson"
import { Effect, Exit, Result, Scope } from "effect"
import { onTestFinished } from "vitest"
import * as YtStandIn from "../../src/YtStandIn.ts"

export const run = Effect.runPromise

export interface Raw {
  status: number
  headers: IncomingHttpHeaders
  trailers: NodeJS.Dict<string>
  body: Buffer
}

export const http = (address: string, method: string, path: string, headers = {}, body?: string | Uint8Array) =>
  new Promise<Raw>((resolve, reject) => {
    request(`http://${address}${path}`, { method, headers }, (response) => {
      const chunks: Array<Buffer> = []
      response.on("data", (chunk) => chunks.push(chunk)).on("error", reject)
      response.on("end", () => {
        const { statusCode, headers, trailers } = response
        resolve({ status: statusCode!, headers, trailers, body: Buffer.concat(chunks) })
      })
    })
      .on("error", reject)
      .end(body)
  })

/** The innermost error of a tree. */
export const causeOf = (json: string): { code: number; message: string } => {
  const tree = JSON.parse(json)
  return tree.inner_errors?.[0] ?? tree
}

export const TEXT = "<format=text>yson"

/** Parameters, rows and results are YSON text. A failure throws "code: message". */
export const client = (address: string, headers = {}) => {
  const send = (command: string, parameters = "", body?: string) =>
    http(
      address,
      body === undefined ? "POST" : "PUT",
      `/api/v4/${command}`,
      {
        "X-YT-Header-Format": TEXT,
        "X-YT-Input-Format": TEXT,
        "X-YT-Output-Format": TEXT,
        "X-YT-Parameters": Yson.toText(Yson.parseUnsafe(`{${parameters}}`)),
        ...headers,
      },
      body,
    )
  const call = async (...args: Parameters<typeof send>) => {
    const { status, body } = await send(...args)
    if (status === 200) return Result.getOrThrow(Yson.parseListFragment(body))
    const { code, message } = causeOf(body.toString())
    throw new Error(`${code}: ${message}`)
  }
  const field = async (name: string, ...args: Parameters<typeof send>) =>
    ((await call(...args))[0] as Yson.Dictionary).get(name)!
  return {
    send,
    call,
    field,
    get: (path: string) => field("value", "get", `path=${Yson.toText(path)}`),
    select: (query: string, more = "") => call("select_rows", `query=${Yson.toText(query)};${more}`),
    /** Gives the parameter that names the new transaction. */
    begin: async (more = "") =>
      `transaction_id="${await field("transaction_id", "start_transaction", `type=tablet;${more}`)}"`,
  }
}

export const yson = Yson.parseUnsafe

export const rows = (text: string) => Result.getOrThrow(Yson.parseListFragment(text))

export const STATE = "[{name=id;type=string;sort_order=ascending};{name=n;type=int64};{name=note;type=string}]"
export const EVENTS = "[{name=text;type=string}]"

/** Parameters that name the tables of `start`. */
export const T = 'path="//home/t"'
export const Q = 'path="//home/q"'

/** A stand-in for the running test, with a sorted table and a queue of two tablets. */
export const start = async (options?: YtStandIn.Options) => {
  const scope = await run(Scope.make())
  onTestFinished(() => run(Scope.close(scope, Exit.void)))
  const standIn = await run(Scope.provide(YtStandIn.make(options), scope))
  await run(standIn.createTable("//home/t", STATE))
  await run(standIn.createQueue("//home/q", EVENTS, { tablets: 2 }))
  const column = async (path: string, name: string) => (await run(standIn.rows(path))).map((row) => row[name])
  return { standIn, column, ...client(standIn.dataProxies[0]) }
}
