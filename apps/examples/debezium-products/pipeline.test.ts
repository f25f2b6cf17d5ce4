import { readFileSync } from "node:fs"
import { expect, it } from "vitest"
import { example, lines, noSharedData, sharedData, workspace } from "../test/support.ts"

it.skipIf(noSharedData)("debezium-products keeps the table that replaying the real changes gives", async () => {
  const file = sharedData("debezium-products.jsonl")
  const expected = new Map()
  for (const { op, before, after } of lines(readFileSync(file, "utf8")).map((line) => JSON.parse(line))) {
    if (op === "d") expected.delete(before.id)
    else expected.set(after.id, after)
  }
  expect([...expected.keys()]).toEqual([101, 102, 103, 104, 105, 106, 107, 108, 109, 110])

  const { ok } = workspace()
  await ok("run", example("debezium-products"), "--create-tables", "--input", `change=${file}`)
  const rows = lines(await ok("table", "scan", "//inventory/products")).map((line) => JSON.parse(line))
  expect(rows.sort((one, other) => one.id - other.id)).toEqual([...expected.values()])
})
