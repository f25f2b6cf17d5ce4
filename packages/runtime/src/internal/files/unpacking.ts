// Turns a stream of bytes as they were saved into UTF-8. An empty chunk says that no more bytes are ready yet.
import { Buffer, isAscii, isUtf8 } from "node:buffer"
import { pipeline, Readable } from "node:stream"
import { createGunzip } from "node:zlib"
import { BLOCK_BYTES } from "../formats/Format.ts"
import { fail, FileProblem } from "./io.ts"

export type Chunks = AsyncGenerator<Buffer, void>

export const NOTHING_YET = Buffer.alloc(0)

/** So many bytes tell the kinds of file apart. */
export const MAGIC_BYTES = 8

export const UTF_8 = "utf-8"
export const GZIP = "gzip"

/** Patterns for a file's first bytes, in hex. */
const UNREADABLE: ReadonlyArray<readonly [RegExp, string]> = [
  [/^(28b52ffd|fd377a585a00|425a683.314159)/, "is compressed, but not with gzip. Unpack it first"],
  [/^(504b0304|d0cf11e0)/, "is a zip archive or a workbook. Unpack it, or save the sheet as CSV"],
  [
    /^5041523115/,
    'is Parquet, which is read only from an unpacked file. Name it .parquet, or give the `format: "parquet"` option',
  ],
  [/^(fffe0000|0000feff|..000000..000000|000000..000000)/, "is in UTF-32. Save it as UTF-8"],
]

const KINDS: ReadonlyArray<readonly [RegExp, string]> = [
  [/^1f8b/, GZIP],
  [/^efbbbf/, UTF_8],
  [/^(fffe|(?!00)..00..00)/, "utf-16le"],
  [/^(feff|00(?!00)..00)/, "utf-16be"],
]

/** The standard name of the encoding that a label stands for. */
export const encodingOf = (label: string | undefined): string => {
  try {
    return label === undefined || label === "bytes" ? UTF_8 : new TextDecoder(label).encoding
  } catch {
    return fail(
      `${JSON.stringify(label)} is not a known encoding. Give one such as windows-1252, windows-1251, shift_jis or bytes`,
    )
  }
}

/** `GZIP`, or an encoding: `stated`, unless the first bytes show another. */
export const kindOf = (name: string, firstBytes: Buffer, stated: string): string => {
  const hex = firstBytes.toString("hex", 0, MAGIC_BYTES)
  for (const [pattern, problem] of UNREADABLE) if (pattern.test(hex)) fail(`${name} ${problem}`)
  return KINDS.find(([pattern]) => pattern.test(hex))?.[1] ?? stated
}

export interface Unpacking {
  readonly name: string
  readonly encoding: string
  /** Whether the bytes may end inside a character, since more will be written. */
  readonly mayGrow: boolean
  readonly warn: (message: string) => void
}

async function* gunzip(chunks: Chunks, { name }: Unpacking): Chunks {
  try {
    yield* pipeline(Readable.from(chunks, { highWaterMark: 1 }), createGunzip({ chunkSize: BLOCK_BYTES }), () => {})
  } catch (error) {
    if (error instanceof FileProblem) throw error
    fail(`${name} is a damaged or unfinished gzip file: ${(error as Error).message}`)
  }
}

async function* transcode(chunks: Chunks, encoding: string, { name, mayGrow, warn }: Unpacking): Chunks {
  const decoder = new TextDecoder(encoding, { fatal: true })
  let offset = 0
  const decode = (chunk: Buffer, stream: boolean): Buffer => {
    try {
      return Buffer.from(decoder.decode(chunk, { stream }))
    } catch {
      const place = stream ? `between bytes ${offset} and ${offset + chunk.length}` : "at its end"
      return fail(
        `${name} is not valid ${encoding} ${place}. Is it damaged, or does it need another value of the \`encoding\` option?`,
      )
    }
  }
  let isJudged = encoding.startsWith("utf-16")
  for await (const chunk of chunks) {
    if (!isJudged && !isAscii(chunk)) {
      isJudged = true
      if (isUtf8(chunk)) warn(`${name} looks like UTF-8, but is read as ${encoding}, as the \`encoding\` option says`)
    }
    const text = decode(chunk, true)
    offset += chunk.length
    if (text.length > 0 || chunk.length === 0) yield text
  }
  if (!mayGrow) decode(NOTHING_YET, false)
}

async function* startingWith(first: Buffer, rest: Chunks): Chunks {
  if (first.length > 0) yield first
  yield* rest
}

export async function* unpack(chunks: Chunks, options: Unpacking, isInsideGzip = false): Chunks {
  let first = NOTHING_YET
  // A short first line is enough, since its writer may pause there.
  while (first.length < MAGIC_BYTES && !(first.length > 2 && first.includes("\n"))) {
    const { done, value } = await chunks.next()
    if (done) break
    if (value.length === 0) yield value
    first = Buffer.concat([first, value])
  }
  const kind = kindOf(options.name, first, options.encoding)
  const all = startingWith(first, chunks)
  if (kind !== GZIP) return yield* kind === UTF_8 ? all : transcode(all, kind, options)
  if (isInsideGzip) fail(`${options.name} is compressed twice. Unpack it first`)
  yield* unpack(gunzip(all, options), options, true)
}
