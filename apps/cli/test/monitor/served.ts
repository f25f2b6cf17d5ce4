import { type IncomingHttpHeaders, request, type RequestOptions } from "node:http"
import { text } from "node:stream/consumers"
import { expect } from "vitest"
import type { Running } from "../weir.ts"

/** The address that the run says it serves at. */
export const originOf = async (run: Running): Promise<string> => {
  let said = ""
  const origin = (): string | undefined => /http:\/\/127\.0\.0\.1:\d+/.exec(said)?.[0]
  await run.until((stderr) => ((said = stderr), origin() !== undefined))
  expect(origin(), said).toBeDefined()
  return origin()!
}

export interface Reply {
  readonly status: number | undefined
  readonly headers: IncomingHttpHeaders
  readonly body: string
}

/** Unlike `fetch`, it can set `Host`. */
export const ask = (url: string, options: RequestOptions = {}): Promise<Reply> =>
  new Promise((resolve, reject) => {
    request(url, { agent: false, ...options }, (response) => {
      text(response).then((body) => resolve({ status: response.statusCode, headers: response.headers, body }), reject)
    })
      .on("error", reject)
      .end()
  })
