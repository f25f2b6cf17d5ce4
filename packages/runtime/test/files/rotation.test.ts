import { appendFileSync, copyFileSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs"
import { basename } from "node:path"
import { gzipSync } from "node:zlib"
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { folder, jsonLines, numbered, openSource, type ReadOptions, run } from "./support.ts"

const LIMIT = { rows: 2, bytes: Infinity }
const FOLLOW = { settings: { follow: true } }

/** One run, until every partition is caught up. Its result can be the options of the next. */
const catchUp = (files: ReadonlyArray<string>, options: ReadOptions) =>
  run(
    Effect.gen(function* () {
      const ids: Array<number> = []
      const retired: Array<string> = []
      const positions = new Map<string, string>()
      for (const partition of yield* openSource(files, options)) {
        let chunk = yield* partition.read(LIMIT)
        for (; ; chunk = yield* partition.read(LIMIT)) {
          ids.push(...chunk.rows.map(([id]) => id as number))
          if (chunk.status !== "more") break
          expect(chunk.retired).toBe(false)
        }
        positions.set(partition.id, chunk.position)
        if (chunk.retired) retired.push(basename(partition.name))
      }
      return { ...options, positions, ids: ids.toSorted((a, b) => a - b), retired: retired.toSorted() }
    }),
  )

const compress = (from: string, to: string): void => {
  writeFileSync(to, gzipSync(readFileSync(from)))
  rmSync(from)
}

describe.each<[string, ReadOptions]>([
  ["followed", FOLLOW],
  ["left open", { leaveOpen: true }],
])("a log that is %s", (_, mode) => {
  const begin = async () => {
    const path = folder()
    const live = path("log.jsonl", jsonLines(1, 2))
    return { path, live, first: await catchUp([live], mode) }
  }

  it.each<[string, string, (from: string, to: string) => void]>([
    ["renamed", "log.1.jsonl", renameSync],
    ["copied and truncated", "log.1.jsonl", copyFileSync],
    ["compressed", "log.1.jsonl.gz", compress],
  ])("is read to its end and retired once it was %s, in every later run", async (_, name, rotate) => {
    const { path, live, first } = await begin()
    appendFileSync(live, jsonLines(3, 7))
    rotate(live, path(name))
    writeFileSync(live, jsonLines(8, 8))
    const second = await catchUp([path(name), live], first)
    expect(second).toMatchObject({ ids: [3, 4, 5, 6, 7, 8], retired: [name] })
    const third = await catchUp([live, path(name)], second)
    expect(third).toMatchObject({ ids: [], retired: [name], logs: [] })
    expect(await catchUp([live], third)).toMatchObject({ ids: [], retired: [name] })
  })

  it("still gives the rows that come after its rotation", async () => {
    const { path, live, first } = await begin()
    renameSync(live, path("old.jsonl"))
    const files = [path("old.jsonl"), path("log.jsonl", "")]
    const second = await catchUp(files, first)
    appendFileSync(files[0], jsonLines(3, 3))
    expect(await catchUp(files, second)).toMatchObject({ ids: [3], retired: ["old.jsonl"] })
  })

  it("is live after a move, until a new file takes its path, and again once it is moved back", async () => {
    const { path, live, first } = await begin()
    renameSync(live, path("old.jsonl"))
    const moved = await catchUp([path("old.jsonl")], first)
    expect(moved.retired).toEqual([])
    const rotated = await catchUp([path("old.jsonl"), path("log.jsonl", "")], moved)
    expect(rotated.retired).toEqual(["old.jsonl"])
    appendFileSync(path("old.jsonl"), jsonLines(3, 3))
    renameSync(path("old.jsonl"), live)
    expect(
      (await catchUp([live], { ...mode, positions: new Map([["0", rotated.positions.get("0")!]]) })).retired,
    ).toEqual([])
  })

  it("has all its old files retired after several rotations, also those that no run saw live", async () => {
    const { path, live, first } = await begin()
    renameSync(live, path("log.1.jsonl"))
    const second = await catchUp([path("log.1.jsonl"), path("log.jsonl", jsonLines(3, 3))], first)
    compress(path("log.1.jsonl"), path("log.3.jsonl.gz"))
    compress(live, path("log.2.jsonl.gz"))
    path("log.1.jsonl", jsonLines(4, 4))
    path("log.jsonl", jsonLines(5, 5))
    const retired = ["log.1.jsonl", "log.2.jsonl.gz", "log.3.jsonl.gz"]
    const files = [live, ...retired.map((name) => path(name))]
    const third = await catchUp(files, second)
    expect(third).toMatchObject({ ids: [4, 5], retired })
    expect(await catchUp(files, third)).toMatchObject({ ids: [], retired })
  })

  it("is retired where its position is from before rotations were recorded", async () => {
    const { path, live, first } = await begin()
    renameSync(live, path("log.1.jsonl"))
    const files = [path("log.1.jsonl"), path("log.jsonl", jsonLines(3, 3))]
    const { positions } = await catchUp(files, first)
    positions.set("0", positions.get("0")!.replaceAll(/,"movedFrom":"[^"]*"|,"rotated":true/g, ""))
    expect((await catchUp(files, { ...mode, positions })).retired).toEqual(["log.1.jsonl"])
  })

  it("is not retired for being quiet, for its name, or for swapping names with another", async () => {
    const { path, live, first } = await begin()
    const files = [live, path("log.1.jsonl", jsonLines(3, 3))]
    const quiet = await catchUp(files, await catchUp(files, first))
    expect(quiet.retired).toEqual([])
    renameSync(files[0], path("spare"))
    renameSync(files[1], files[0])
    renameSync(path("spare"), files[1])
    expect(await catchUp(files, quiet)).toMatchObject({ ids: [], retired: [] })
  })

  it("does not retire live files that are named as the rotated one is", async () => {
    const path = folder()
    const first = await catchUp([path("p1.jsonl", jsonLines(1, 1))], mode)
    renameSync(path("p1.jsonl"), path("p0.jsonl"))
    const files = [path("p0.jsonl"), path("p1.jsonl", jsonLines(2, 2)), path("p2.jsonl", jsonLines(3, 3))]
    const second = await catchUp(files, first)
    expect([second.retired, (await catchUp(files, second)).retired]).toEqual([["p0.jsonl"], ["p0.jsonl"]])
  })
})

it("a file that is renamed while it is followed is live until its successor stops the run, and retired in the next", async () => {
  const path = folder()
  const [live, old] = [path("log.jsonl", jsonLines(1, 1)), path("log.1.jsonl")]
  const { chunk, error } = await run(
    Effect.gen(function* () {
      const [partition] = yield* openSource(live, FOLLOW)
      yield* partition.read(LIMIT)
      renameSync(live, old)
      appendFileSync(old, jsonLines(2, 2))
      const chunk = yield* partition.read(LIMIT)
      writeFileSync(live, jsonLines(3, 3))
      return { chunk, error: yield* Effect.flip(partition.read(LIMIT)) }
    }),
  )
  expect(chunk).toMatchObject({ rows: numbered(2, 2), status: "waiting", retired: false })
  expect(error.message).toContain("If it was rotated, give the old file too")
  const next = await catchUp([old, live], { ...FOLLOW, positions: new Map([["0", chunk.position]]) })
  expect(next).toMatchObject({ ids: [3], retired: ["log.1.jsonl"] })
})

it("a file that is no longer given is retired only once it is deleted, in a run that follows", async () => {
  const path = folder()
  const files = [path("east.jsonl", jsonLines(1, 1)), path("west.jsonl", jsonLines(2, 2))]
  const both = await catchUp(files, FOLLOW)
  expect((await catchUp([files[0]], both)).retired).toEqual([])
  rmSync(files[1])
  expect((await catchUp([files[0]], both)).retired).toEqual(["west.jsonl"])
  expect((await catchUp([files[0]], { positions: both.positions, leaveOpen: true })).retired).toEqual([])
})
