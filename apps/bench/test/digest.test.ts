import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { digestOfFolder, exactDigestOfFolder } from "../src/digest.ts"

const digestOf = async (files: Record<string, string>, digest = digestOfFolder) => {
  const folder = mkdtempSync(join(tmpdir(), "weir-digest-"))
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
  return digest(folder).finally(() => rmSync(folder, { recursive: true }))
}

const first = '{"id":"a b","count":1}\n'
const second = '{"id":"c\\",d","count":2}\n'

describe("the digest of an output", () => {
  it("ignores spaces, the order of rows and fields, how rows fall into files, and uncommitted files", async () => {
    const files = { one: '{"count": 2, "id": "c\\",d"}\n', two: first, ".inprogress": first }
    expect(await digestOf(files)).toBe(await digestOf({ rows: first + second }))
  })

  it("tells the order of rows if it is exact", async () => {
    const exact = (rows: string) => digestOf({ rows }, exactDigestOfFolder)
    expect(await exact(first + second)).toBe(await exact(first + second))
    expect(await exact(first + second)).not.toBe(await exact(second + first))
  })

  it.each([
    ["a lost row", first],
    ["a repeated row", first + second + second],
    ["values swapped between rows", first.replace("1", "2") + second.replace("2", "1")],
    ["a space lost inside a string", first.replace("a b", "ab") + second],
    ["a number written as a string", first.replace("1", '"1"') + second],
    ["half a row at the end", first + second + '{"id":"e"'],
  ])("tells %s", async (_, rows) => {
    expect(await digestOf({ rows })).not.toBe(await digestOf({ rows: first + second }))
  })
})
