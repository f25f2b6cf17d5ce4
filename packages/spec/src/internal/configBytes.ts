// Turns a config as it was saved into plain bytes: unpacked, in UTF-8, and of a bounded size.
import { Buffer, isUtf8 } from "node:buffer"
import { createReadStream } from "node:fs"
import { gunzipSync } from "node:zlib"
import * as Result from "effect/Result"

const MAX_BYTES = 8 * 1024 ** 2

const TOO_LARGE = "A config may be up to 8 MiB, and this one is larger."

/** Stops soon after the limit, whatever the file is. `-` is standard input. */
export const readBounded = async (file: string, signal: AbortSignal): Promise<Uint8Array> => {
  const chunks: Array<Buffer> = []
  let size = 0
  for await (const chunk of file === "-" ? process.stdin : createReadStream(file, { signal })) {
    chunks.push(chunk)
    size += chunk.length
    if (size > MAX_BYTES) break
  }
  return Buffer.concat(chunks)
}

interface Refusal {
  readonly line: number
  readonly column: number
  readonly message: string
}

const refuse = (message: string, line = 1): Result.Result<never, Refusal> => Result.fail({ line, column: 1, message })

const gunzip = (bytes: Buffer): Result.Result<Buffer, Refusal> => {
  try {
    return Result.succeed(gunzipSync(bytes, { maxOutputLength: MAX_BYTES }))
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    return refuse(code === "ERR_BUFFER_TOO_LARGE" ? TOO_LARGE : `The gzip file is damaged or unfinished: ${message}.`)
  }
}

/** A file that ends its lines with carriage returns alone would otherwise count as one line. */
const withNewlines = (text: string): string => (text.includes("\n") ? text : text.replaceAll("\r", "\n"))

const decode = (bytes: Buffer): Result.Result<string | Uint8Array, Refusal> => {
  const start = bytes.toString("hex", 0, 4)
  if (/^(fffe0000|0000feff)/.test(start)) return refuse("The file is in UTF-32. Save it as UTF-8.")
  const encoding = /^(fffe|(?!00)..00..00)/.test(start)
    ? "utf-16le"
    : /^(feff|00(?!00)..00)/.test(start)
      ? "utf-16be"
      : undefined
  // Binary YSON has these markers, and its strings are any bytes.
  if (encoding === undefined && bytes.some((byte) => byte >= 1 && byte <= 6)) return Result.succeed(bytes)
  try {
    return Result.succeed(withNewlines(new TextDecoder(encoding, { fatal: true }).decode(bytes)))
  } catch {
    if (encoding !== undefined) return refuse("The file is not valid UTF-16. Is it cut short?")
    const lines = bytes.toString("latin1").split("\n")
    const line = lines.findIndex((each) => !isUtf8(Buffer.from(each, "latin1"))) + 1
    return refuse("This line is not UTF-8. Save the file as UTF-8, or write such bytes as escapes: \\xE9.", line)
  }
}

export const plainSource = (input: string | Uint8Array): Result.Result<string | Uint8Array, Refusal> => {
  if (Buffer.byteLength(input) > MAX_BYTES) return refuse(TOO_LARGE)
  if (typeof input === "string") return Result.succeed(input)
  const bytes = Buffer.from(input.buffer, input.byteOffset, input.byteLength)
  return bytes[0] === 0x1f && bytes[1] === 0x8b ? Result.flatMap(gunzip(bytes), decode) : decode(bytes)
}
