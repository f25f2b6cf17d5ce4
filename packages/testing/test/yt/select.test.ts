import { describe, expect, it } from "@effect/vitest"
import { Yson } from "@weir/yson"
import fc from "fast-check"
import { rows, run, start } from "./support.ts"

const GRID = `[{name=a;type=int64;sort_order=ascending};{name=b;type=uint64;sort_order=ascending};
  {name=c;type=double};{name="odd ] name";type=boolean}]`

const withGrid = async (as: Array<number | null>, bs: Array<number | null>) => {
  const started = await start()
  const grid = as.flatMap((a) => bs.map((b) => ({ a, b, c: ((a ?? 0) + (b ?? 0)) % 3 })))
  await run(started.standIn.createTable("//g", GRID))
  await run(started.standIn.insert("//g", grid.toReversed()))
  const keys = async (rest: string, more = "") =>
    ((await started.select(`a, b from [//g] ${rest}`, more)) as Array<Yson.Dictionary>).map(
      (row) => `${row.get("a")},${(row.get("b") as Yson.Uint64 | null)?.value ?? null}`,
    )
  return { ...started, grid, keys }
}

const upTo = (length: number) => Array.from({ length }, (_, index) => index)

type Row = Record<string, number | null>
type Condition = { text: string; holds: (row: Row) => boolean }

const SIGNS = { "=": [0], "!=": [-1, 1], "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1] }

const comparison = fc
  .record({
    columns: fc.constantFrom(["a"], ["b"], ["c"], ["a", "b"], ["b", "a"], ["a", "c"], ["a", "b", "c"], ["b", "c"]),
    operator: fc.constantFrom(...(Object.keys(SIGNS) as Array<keyof typeof SIGNS>)),
    values: fc.array(fc.option(fc.nat(3)), { minLength: 3, maxLength: 3 }),
    mirrored: fc.boolean(),
  })
  .map(({ columns, operator, values, mirrored }): Condition => {
    const sides = [`(${columns})`, `(${columns.map((_, index) => String(values[index]))})`]
    const order = (row: Row) =>
      columns.reduce((sign, name, i) => sign || Math.sign((row[name] ?? -1) - (values[i] ?? -1)), 0)
    return {
      text: (mirrored ? sides.toReversed() : sides).join(` ${operator} `),
      holds: (row) => SIGNS[operator].includes(mirrored ? 0 - order(row) : order(row)),
    }
  })

const { condition } = fc.letrec<{ condition: Condition }>((tie) => ({
  condition: fc.oneof(
    { maxDepth: 3 },
    comparison,
    fc.tuple(tie("condition"), tie("condition")).map(([left, right]) => ({
      text: `(${left.text} and ${right.text})`,
      holds: (row: Row) => left.holds(row) && right.holds(row),
    })),
    fc.tuple(tie("condition"), tie("condition"), fc.boolean()).map(([left, right, not]) => ({
      text: `(${not ? "not " : ""}${left.text} or ${right.text})`,
      holds: (row: Row) => left.holds(row) !== not || right.holds(row),
    })),
  ),
}))

describe("the stand-in's queries", () => {
  it("find the rows that a plain filter finds, in key order", async () => {
    const { grid, keys } = await withGrid([null, 0, 1, 2], [null, 0, 1, 2])
    const property = fc.asyncProperty(condition, async ({ text, holds }) => {
      expect(await keys(`where ${text}`)).toEqual(grid.filter(holds).map(({ a, b }) => `${a},${b}`))
    })
    await fc.assert(property, { numRuns: 500 })
  })

  it.each([
    ["WHERE ([a], [b]) > ({a}, {b}) ORDER BY [a], [b] LIMIT 2", ["7,99", "8,0"]],
    ["where a = {a} and (b, c) >= (50, 0) limit 2", ["7,50", "7,51"]],
    ["where a > 48 limit 2", ["49,0", "49,1"]],
    ["where a = 3 and b between 4 and 5", ["3,4", "3,5"]],
    ["where (a, b) in ((30, 1), (2, 2u), (30, 1))", ["2,2", "30,1"]],
    ["where a in (40, 41) and b < 1", ["40,0", "41,0"]],
  ])("read only the rows that they need: %s", async (rest, expected) => {
    const { keys } = await withGrid(upTo(50), upTo(100))
    expect(await keys(rest, "placeholder_values={a=7;b=98};input_row_limit=2")).toEqual(expected)
  })

  it("keep their order through many inserts and deletes", async () => {
    const { standIn, grid, keys } = await withGrid(upTo(40), upTo(100))
    expect(await keys("")).toHaveLength(grid.length)
    const isGone = ({ a, b }: Row) => (a! > 5 && a! < 30) || b! % 2 === 0
    await run(
      standIn.delete(
        "//g",
        grid.filter(isGone).map(({ a, b }) => ({ a, b })),
      ),
    )
    expect(await keys("")).toEqual(grid.filter((row) => !isGone(row)).map(({ a, b }) => `${a},${b}`))
  })

  it("sort, rename and count", async () => {
    const { select, keys } = await withGrid([null, 1], [0, 1])
    expect(await keys("where b not in (5) order by c desc, a asc limit 3")).toEqual(["1,1", "null,1", "1,0"])
    expect(await select("`odd ] name` as x from `//g` where not `odd ] name` limit 1")).toEqual(rows("{x=#}"))
    expect(await select("sum(1) AS n FROM [//g] WHERE is_null(a) GROUP BY 1")).toEqual(rows("{n=2}"))
    expect(await select("sum(1) as n from [//g] where a = -5 group by 1")).toEqual([])
  })

  it("compare strings as bytes, and keep a placeholder's text as text", async () => {
    const { standIn, select } = await start()
    const ids = [`a" or 'b'`, "\uffff", "😀", "\udcff"]
    await run(
      standIn.insert(
        "//home/t",
        ids.toReversed().map((id) => ({ id })),
      ),
    )
    const found = async (where: string, more?: string) =>
      ((await select(`id from [//home/t] where ${where}`, more)) as Array<Yson.Dictionary>).map((row) => row.get("id"))
    expect(await found('id > ""')).toEqual(ids)
    expect(await found(String.raw`id in ('a" or \'b\'', "\xff")`)).toEqual([ids[0], ids[3]])
    expect(await found("id = {id}", `placeholder_values={id=${Yson.toText(ids[0])}}`)).toEqual([ids[0]])
  })

  it("fail at a row limit, or stop there if allowed", async () => {
    const { keys } = await withGrid([0], upTo(3))
    await expect(keys("where c = 9", "input_row_limit=2")).rejects.toThrow(/^1709/)
    await expect(keys("", "output_row_limit=2")).rejects.toThrow(/^1710/)
    expect(await keys("", "output_row_limit=3;input_row_limit=3")).toHaveLength(3)
    expect(await keys("", "output_row_limit=2;fail_on_incomplete_result=%false")).toHaveLength(2)
    await expect(keys("where c = 0", "allow_full_scan=%false")).rejects.toThrow(/allow_full_scan/)
  })

  it.each([
    ["* from [//g] where a + 1 = 2", /does not model this query.*character 22/],
    ["* from [//g] join [//h] using a", /does not model this query.*"join/],
    ["offset from [//g]", /expected a name/],
    ["* from [//g", /ends with "]"/],
    ["max(a) from [//g] group by 1", /does not model the function "max"/],
    ["* from [//g] limit {n}", /a number of rows/],
    ["* from [//g] order by a", /needs a LIMIT/],
    ["sum(1) from [//g]", /needs GROUP BY/],
    ["a, a from [//g]", /twice/],
    ["z from [//g]", /no column "z"/],
    ["* from [//g] where a = {x}", /placeholder "x" has no value/],
    ['* from [//g] where a = "1"', /Type mismatch/],
    ["* from [//g] where b > -1", /Type mismatch/],
    ["* from [//g] where a = b", /Type mismatch/],
    ["* from [//g] where (a, b) > (1)", /tuple of 2 with one of 1/],
    [`* from [//g] where ${"(".repeat(100)}`, /nests deeper/],
    ["* from [//none]", /^500/],
  ])("are refused: %s", async (query, message) => {
    await expect((await withGrid([], [])).select(query)).rejects.toThrow(message)
  })
})
