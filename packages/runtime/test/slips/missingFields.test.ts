import { expect, it } from "vitest"
import { folder, jsonLines, read } from "../files/support.ts"

const logsOf = async (name: string, content: string): Promise<Array<string>> =>
  (await read(folder()(name, content))).logs

it.each([
  ["a.jsonl", '\uFEFF\n{"id":1,"nmae":"a"}\r\n{"id":2}\n'],
  ["a.json", '[{"id":1,"nmae":"a"}, {"id":2}]'],
  ["b.json", '{\n"id":1,"nmae":"a"\n}\n{\n"id":2}'],
])("a column that no row of %s has is named, with the likely slip", async (name, content) => {
  expect(await logsOf(name, content)).toEqual([
    expect.stringMatching(
      /^Warn: .*the column "name" has no value in any row.*Did you mean "name" where it has "nmae"\?$/,
    ),
  ])
})

it("it is named without a near miss too", async () => {
  expect(await logsOf("a.jsonl", '{"id":1,"colour":"red"}\n')).toEqual([
    expect.stringMatching(/"name" has no value.*read$/),
  ])
})

it("a misspelling that begins far into the file is named once, with its line", async () => {
  const content = jsonLines(1, 5000) + jsonLines(5001, 10_000).replaceAll("name", "names")
  expect(await logsOf("a.jsonl", content)).toEqual([expect.stringMatching(/line 5001: .*where it has "names"/)])
})

it.each([
  ["is rare", '{"id":1}\n'.repeat(10_000) + jsonLines(2, 2)],
  ["is given as null", '{"id":1,"Name":null}\n'],
  ["has a similar field beside it", '{"id":1,"game":"go"}\n{"id":2,"name":"a","game":"go"}\n'],
  ["has no row to be in", ""],
])("nothing is said of a column that %s", async (_, content) => {
  expect(await logsOf("a.jsonl", content)).toEqual([])
})
