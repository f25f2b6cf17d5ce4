import { describe, expect, it } from "@effect/vitest"
import fc from "fast-check"
import { settingsOf } from "../../src/internal/yt/settings.ts"
import { LATEST } from "../../src/internal/yt/tables/DynamicTable.ts"
import { parseSchema } from "../../src/internal/yt/tables/Schema.ts"
import { SortedTable } from "../../src/internal/yt/tables/SortedTable.ts"
import { type Transaction, Transactions } from "../../src/internal/yt/Transactions.ts"
import { dictionary, EVERYTHING } from "../../src/internal/yt/values.ts"
import { client, Q, rows, run, start, T, yson } from "./support.ts"

describe("the stand-in's transactions", () => {
  it("read their snapshot, without their own writes, and commit all tables at once", async () => {
    const { call, begin, select, column } = await start()
    await call("insert_rows", T, "{id=a;n=1}")
    const tx = await begin()
    await call("delete_rows", T, "{id=a}")
    await call("insert_rows", `${T};${tx}`, "{id=b;n=2}")
    await call("insert_rows", `${Q};${tx}`, "{text=x}")
    expect(await call("lookup_rows", `${T};${tx};column_names=[id]`, "{id=a};{id=b}")).toEqual(rows("{id=a}"))
    expect(await select("id from [//home/t]", tx)).toEqual(rows("{id=a}"))
    expect(await column("//home/q", "text")).toEqual([])
    await call("commit_transaction", tx)
    expect([await column("//home/t", "id"), await column("//home/q", "text")]).toEqual([["b"], ["x"]])
    await expect(call("commit_transaction", tx)).rejects.toThrow(/^11000/)
  })

  it("conflict at commit, even with the delete of a missing row, and then write nothing", async () => {
    const { call, begin, column } = await start()
    const tx = await begin()
    await call("delete_rows", T, "{id=a}")
    await call("insert_rows", `${Q};${tx}`, "{text=x}")
    await call("insert_rows", `${T};${tx}`, "{id=b};{id=a}")
    await expect(call("commit_transaction", tx)).rejects.toThrow(/^1700.*\/\/home\/t.*"a"/)
    expect([await column("//home/t", "id"), await column("//home/q", "text")]).toEqual([[], []])
  })

  it("are known to one proxy, until it restarts", async () => {
    const { standIn, call, begin } = await start({ proxies: 2 })
    const tx = await begin()
    await expect(client(standIn.dataProxies[1]).call("insert_rows", `${T};${tx}`, "{id=a}")).rejects.toThrow(/^11000/)
    await call("ping_transaction", tx)
    expect(await run(standIn.openTransactions)).toBe(1)
    await run(standIn.restart)
    expect(await run(standIn.openTransactions)).toBe(0)
  })

  it("end on abort, with their lease, and with their lifetime", async () => {
    const { call, begin } = await start()
    const aborted = await begin()
    await call("abort_transaction", aborted)
    await expect(call("ping_transaction", aborted)).rejects.toThrow(/^11000/)
    await expect(call("ping_transaction", await begin("timeout=0"))).rejects.toThrow(/^11000/)
    const brief = await start({ limits: { transactionLifetime: 0 } })
    await expect(brief.call("ping_transaction", await brief.begin())).rejects.toThrow(/^11000/)
  })

  it("stay open without the rows of a write that could not be read", async () => {
    const { call, begin, column } = await start()
    const tx = await begin()
    await call("insert_rows", `${T};${tx}`, "{id=a}")
    await expect(call("insert_rows", `${T};${tx}`, "{id=b};{id=c;n=x}")).rejects.toThrow(/^307: Row 1/)
    await call("commit_transaction", tx)
    expect(await column("//home/t", "id")).toEqual(["a"])
  })

  it("meet the row limit, an unmounted table and a removed one at commit", async () => {
    const { standIn, call, begin } = await start({ limits: { rowsPerTransaction: 2 } })
    const [large, unmounted, removed] = [await begin(), await begin(), await begin()]
    await call("insert_rows", `${Q};${large}`, "{text=x};{text=y}")
    for (const tx of [large, unmounted, removed]) await call("insert_rows", `${T};${tx}`, "{id=a}")
    await expect(call("commit_transaction", large)).rejects.toThrow(/^1717.*3 rows/)
    await run(standIn.unmount("//home/t"))
    await expect(call("commit_transaction", unmounted)).rejects.toThrow(/^1702/)
    await call("remove", T)
    await expect(call("commit_transaction", removed)).rejects.toThrow(/^1701/)
  })

  it.each(["", "type=tablet;atomicity=none"])("are refused in kinds that are not modelled: %j", async (parameters) => {
    await expect((await start()).call("start_transaction", parameters)).rejects.toThrow(/does not model/)
  })

  it("agree with a model of snapshots, and leave no old versions behind", () => {
    const schema = parseSchema(
      yson("<unique_keys=%true>[{name=k;type=int64;sort_order=ascending};{name=v;type=int64}]"),
    )
    const step = fc.record({
      slot: fc.nat(2),
      action: fc.constantFrom("write", "write", "delete", "commit", "commit", "abort"),
      key: fc.bigInt(0n, 4n),
    })
    type Open = { real: Transaction; saw: Array<unknown>; at: number; writes: Map<bigint, bigint | null> }
    const property = fc.property(fc.array(step, { size: "large" }), (steps) => {
      const table = new SortedTable("//t", schema)
      table.moveTo("mounted", 0)
      const transactions = new Transactions(settingsOf({}))
      const model = new Map<bigint, { value: bigint | null; at: number }>()
      const live = () =>
        [...model]
          .flatMap(([key, { value }]) => (value === null ? [] : [[key, value]]))
          .sort(([a], [b]) => Number(a - b))
      const slots = new Map<number, Open>()
      steps.forEach(({ slot, action, key }, now) => {
        const open = slots.get(slot) ?? { real: transactions.start("p", 1e9), saw: live(), at: now, writes: new Map() }
        slots.set(slot, open)
        expect([...table.scan(EVERYTHING, open.real.start)]).toEqual(open.saw)
        if (action === "write" || action === "delete") {
          const options = { update: false, aggregate: false, nullToEntity: false }
          const row = dictionary({ k: key, v: BigInt(now) })
          transactions.add(
            open.real,
            action === "write" ? table.insert([row], options) : table.delete([dictionary({ k: key })]),
          )
          return void open.writes.set(key, action === "write" ? BigInt(now) : null)
        }
        slots.delete(slot)
        if (action === "abort") return transactions.abort(open.real)
        const commit = transactions.beginCommit(open.real)
        if ([...open.writes.keys()].some((each) => (model.get(each)?.at ?? -1) > open.at)) {
          return expect(commit).toThrow(/conflict/)
        }
        commit()
        for (const [each, value] of open.writes) model.set(each, { value, at: now })
      })
      transactions.forget("p")
      expect([...table.scan(EVERYTHING, LATEST)]).toEqual(live())
      expect(table.versionCount).toBe(live().length)
    })
    fc.assert(property, { numRuns: 150 })
  })
})
