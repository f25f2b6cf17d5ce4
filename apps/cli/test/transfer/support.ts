// Runs `weir table` in this process, which saves a second for each command.
import * as NodeServices from "@effect/platform-node/NodeServices"
import { type Cell, LogicalType, TableSchema } from "@weir/core"
import { Store } from "@weir/runtime"
import { Yson } from "@weir/yson"
import { Effect, Logger, Result } from "effect"
import * as Command from "effect/cli/Command"
import { vi } from "vitest"
import { SAMPLES } from "../../../../packages/testing/src/internal/conformance/samples.ts"
import { tableGroup } from "../../src/grammar/table.ts"
import { storeLayer } from "../../src/stores.ts"
import { logger } from "../../src/messages/logger.ts"

/** Gives all that the command says, or rejects with its error. */
export const table = async (...args: Array<string>): Promise<string> => {
  let said = ""
  const spy = vi.spyOn(process.stderr, "write").mockImplementation((text) => Boolean((said += text)))
  const command = Command.runWith(tableGroup, { version: "0" })(args)
  await Effect.runPromise(Effect.provide(command, [NodeServices.layer, Logger.layer([logger])])).finally(() =>
    spy.mockRestore(),
  )
  return said
}

export const withStore = <A>(url: string, use: (store: Store.Service) => Effect.Effect<A, unknown>): Promise<A> =>
  Effect.runPromise(Effect.provide(Store.Store.use(use), storeLayer(url, true)))

/** From columns such as `k=uint64`, the first of which is the key. All may be null, unless the type ends in `!`. */
export const schemaOf = (...columns: Array<string>): TableSchema.TableSchema => {
  const [key, ...values] = columns.map((column) => {
    const [, name, type, required] = /^(\w+)=(.*?)(!?)$/.exec(column)!
    const bare = LogicalType.fromYson(Yson.parseUnsafe(type))
    return { name, type: required ? bare : LogicalType.optional(bare) }
  })
  return TableSchema.sorted([key], values)
}

export const fill = (url: string, path: string, schema: TableSchema.TableSchema, rows: ReadonlyArray<Cell.Row> = []) =>
  withStore(url, (store) => {
    const width = TableSchema.keyOf(schema).columns.length
    const writes = rows.map((row) => ({ key: row.slice(0, width), values: row.slice(width) }))
    return Effect.andThen(store.createTable(path, schema), store.write(path, writes))
  })

export const rowsOf = (url: string, path: string) => withStore(url, (store) => store.scan(path, { limit: 100_000 }))

/** A column of each type, with the extreme values that every store must hold. */
export const everyType = (keep = (_type: LogicalType.LogicalType) => true) => {
  const samples = SAMPLES.filter(({ type }) => keep(type))
  const cells = samples.map(({ ascending, valuesOnly }) => [null, ...ascending, ...valuesOnly])
  const key = Result.getOrThrow(TableSchema.fromYson(Yson.parseUnsafe("[{name=k; type=uint64}]")))
  const values = samples.map(({ type }, index) => ({
    name: `c${index}`,
    type: LogicalType.isNullable(type) ? type : LogicalType.optional(type),
  }))
  const length = Math.max(...cells.map((column) => column.length))
  const rows = Array.from({ length }, (_, row) => [
    2n ** 64n - BigInt(length - row),
    ...cells.map((column, index) => column[(row + index) % column.length]),
  ])
  return { schema: TableSchema.sorted(key.columns, values), rows }
}
