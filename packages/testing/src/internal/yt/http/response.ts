import type { ServerResponse } from "node:http"
import { gzipSync } from "node:zlib"
import type { Yson } from "@weir/yson"
import type { Reply } from "../commands/Command.ts"
import { Code, isBadInput, Refusal } from "../errors.ts"
import { dictionary } from "../values.ts"
import { type Format, JSON_FORMAT } from "./formats.ts"

const ERROR_HEADERS = "X-YT-Error, X-YT-Response-Code, X-YT-Response-Message"

export const asRefusal = (error: unknown): Refusal => {
  if (error instanceof Refusal) return error
  if (isBadInput(error)) return new Refusal(Code.generic, error.message)
  return new Refusal(Code.generic, `The stand-in failed: ${error instanceof Error ? error.stack : error}`, 500)
}

const errorNode = (code: number, message: string, inner: Yson.List): Yson.Value =>
  dictionary({ code: BigInt(code), message, attributes: new Map(), ...(inner.length > 0 && { inner_errors: inner }) })

/** A command's code is on an inner error, so that a client must search the tree, as it must on a cluster. */
const errorHeaders = (refusal: Refusal, command: string): Record<string, string> => {
  const isWrapped = refusal.status === 400
  const cause = errorNode(refusal.code, refusal.message.toWellFormed(), [])
  const message = isWrapped ? `Command ${command} failed` : refusal.message.toWellFormed()
  return {
    "X-YT-Error": JSON_FORMAT.writeHeader(isWrapped ? errorNode(Code.generic, message, [cause]) : cause),
    "X-YT-Response-Code": String(isWrapped ? Code.generic : refusal.code),
    "X-YT-Response-Message": JSON_FORMAT.writeHeader(message),
  }
}

export const sendError = (response: ServerResponse, command: string, refusal: Refusal): void => {
  const headers = errorHeaders(refusal, command)
  const retry = refusal.status === 503 && { "Retry-After": "60" }
  response.writeHead(refusal.status, { ...headers, ...retry, "Content-Type": JSON_FORMAT.contentType })
  response.end(headers["X-YT-Error"])
}

export const sendReply = (
  response: ServerResponse,
  formats: { readonly output: Format; readonly header: Format },
  { value, rows, parameters }: Reply,
  trailer?: { readonly command: string; readonly refusal: Refusal },
): void => {
  const { output, header } = formats
  let body = rows !== undefined ? output.writeRows(rows) : value !== undefined ? output.write(value) : ""
  response.setHeader("Content-Type", output.contentType)
  if (parameters !== undefined) response.setHeader("X-YT-Response-Parameters", header.writeHeader(parameters))
  if (body.length > 0 && /\bgzip\b/.test(response.req.headers["accept-encoding"] ?? "")) {
    response.setHeader("Content-Encoding", "gzip")
    body = gzipSync(body, { level: 1 })
  }
  // Only a chunked reply can have trailers, and HTTP/1.0 has no chunks.
  if (rows !== undefined && response.req.httpVersion !== "1.0") response.setHeader("Trailer", ERROR_HEADERS)
  if (trailer !== undefined) response.addTrailers(errorHeaders(trailer.refusal, trailer.command))
  response.end(body)
}
