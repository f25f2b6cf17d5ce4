import type { IncomingMessage } from "node:http"
import { unzipSync } from "node:zlib"
import { Yson } from "@weir/yson"
import type { Command } from "../commands/Command.ts"
import { at, Code, fail, quote, Refusal } from "../errors.ts"
import { show } from "../values.ts"
import { type Format, formatOf, formatOfMediaType, JSON_FORMAT, TEXT_YSON } from "./formats.ts"

const MAX_BODY_BYTES = 512 * 2 ** 20

export interface Decoded {
  readonly parameters: Yson.Dictionary
  readonly rows: Yson.List
  readonly input: Format
  readonly output: Format
  readonly header: Format
}

/** Undefined if the client went before it had sent all of it. */
export const readBody = (message: IncomingMessage): Promise<Buffer | undefined> =>
  new Promise((resolve, reject) => {
    const chunks: Array<Buffer> = []
    let size = 0
    message.on("data", (chunk: Buffer) => {
      if ((size += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk)
    })
    message.on("end", () => {
      if (size <= MAX_BODY_BYTES) resolve(Buffer.concat(chunks))
      else reject(new Refusal(Code.generic, `The stand-in takes a body of up to ${MAX_BODY_BYTES} bytes`, 413))
    })
    message.on("close", () => resolve(undefined))
  })

const inflate = (body: Buffer, encoding = "identity"): Buffer => {
  if (encoding === "identity") return body
  if (encoding !== "gzip") {
    throw new Refusal(Code.generic, `The stand-in does not model the Content-Encoding ${quote(encoding)}`, 415)
  }
  try {
    // What the Python client calls gzip has a zlib header, so both are taken.
    return body.length === 0 ? body : unzipSync(body, { maxOutputLength: MAX_BODY_BYTES })
  } catch (error) {
    return fail(`The body cannot be decompressed: ${(error as Error).message}`)
  }
}

/** A header, or the base64 parts `name-0`, `name-1` and so on of a long one. */
const gather = ({ headers }: IncomingMessage, name: string): Buffer | undefined => {
  const key = name.toLowerCase()
  if (headers[key] !== undefined) return Buffer.from(headers[key] as string, "latin1")
  const parts: Array<string> = []
  while (headers[`${key}-${parts.length}`] !== undefined) parts.push(headers[`${key}-${parts.length}`] as string)
  return parts.length === 0 ? undefined : Buffer.from(parts.join(""), "base64")
}

const readHeader = (message: IncomingMessage, name: string, format: Format): Yson.Value | undefined => {
  const bytes = gather(message, name)
  return bytes && at(`The header ${name}`, () => format.read(bytes))
}

export const queryParameters = (query: string): Map<string, Yson.Value> =>
  new Map(
    [...new URLSearchParams(query)].map(([name, text]) => [name, /^-?\d{1,18}$/.test(text) ? BigInt(text) : text]),
  )

export const decode = (message: IncomingMessage, query: string, body: Buffer, command: Command): Decoded => {
  const { headers } = message
  const header = formatOf(readHeader(message, "X-YT-Header-Format", TEXT_YSON) ?? "json")
  const parameters = queryParameters(query)
  const merge = (value: Yson.Value | undefined): void => {
    if (value === undefined) return
    if (!Yson.isMap(value)) return fail(`The parameters must be a map, but are ${show(value)}`)
    for (const [name, item] of value) parameters.set(name, item)
  }
  const format = (parameter: string, name: string, mediaType: string | undefined, isRows: boolean): Format => {
    const description = parameters.get(parameter) ?? readHeader(message, name, header)
    if (description !== undefined) return formatOf(description, parameter === "input_format")
    return formatOfMediaType(mediaType) ?? (isRows ? TEXT_YSON : JSON_FORMAT)
  }

  merge(readHeader(message, "X-YT-Parameters", header))
  const input = format("input_format", "X-YT-Input-Format", headers["content-type"], command.input === "tabular")
  let rows: Yson.List = []
  if (command.input !== undefined) {
    const bytes = inflate(body, headers["content-encoding"])
    rows = at("The body", () => (command.input === "tabular" ? input.readRows(bytes) : [input.read(bytes)]))
  } else if (body.length > 0) {
    if (message.method !== "POST") fail("The command takes no body")
    if ((headers["content-encoding"] ?? "identity") !== "identity") fail("The body of a POST cannot be compressed")
    merge(at("The parameters in the body", () => input.read(body)))
  }
  const output = format("output_format", "X-YT-Output-Format", headers.accept, command.output === "tabular")
  return { parameters, rows, input, output, header }
}
