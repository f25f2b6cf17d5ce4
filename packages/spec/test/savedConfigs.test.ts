import { gzipSync } from "node:zlib"
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import * as Config from "../src/Config.ts"
import { Problems } from "../src/unstable.ts"

const TEXT = 'computations = {\n  "café" = {};\n};\n'

const utf16 = (text: string): Buffer => Buffer.from(text, "utf16le")

describe("a config as it was saved", () => {
  it.each([
    ["UTF-16", utf16(`\ufeff${TEXT}`)],
    ["big-endian UTF-16", utf16(`\ufeff${TEXT}`).swap16()],
    ["UTF-16 without a mark", utf16(TEXT)],
    ["CRLF", Buffer.from(TEXT.replaceAll("\n", "\r\n"))],
    ["CR", Buffer.from(TEXT.replaceAll("\n", "\r"))],
    ["gzip", gzipSync(`\ufeff${TEXT}`)],
  ])("loads with %s, and keeps its lines", (_, bytes) => {
    const config = Effect.runSync(Config.parse(bytes))
    expect(config.document).toEqual(Effect.runSync(Config.parse(TEXT)).document)
    expect(Problems.locate(config, ["spec", "computations", "café"])).toEqual({ line: 2, column: 3 })
  })

  it.each<[RegExp, number, () => string | Buffer]>([
    [/not UTF-8/, 2, () => Buffer.from(TEXT, "latin1")],
    [/not valid UTF-16/, 1, () => utf16(TEXT).subarray(0, -1)],
    [/damaged or unfinished/, 1, () => gzipSync(TEXT).subarray(0, -9)],
    [/up to 8 MiB/, 1, () => " ".repeat(9 * 2 ** 20)],
    [/up to 8 MiB/, 1, () => gzipSync(Buffer.alloc(9 * 2 ** 20))],
    [/nested more than 256/, 1, () => `a=${"[".repeat(1e6)}`],
  ])("is refused as %s, on line %i", (message, line, content) => {
    const { problems } = Effect.runSync(Effect.flip(Config.parse(content())))
    expect(problems).toMatchObject([{ line, message: expect.stringMatching(message) }])
  })
})
