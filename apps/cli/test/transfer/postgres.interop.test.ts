import { describe, expect, it } from "@effect/vitest"
import * as YtStandIn from "@weir/testing/YtStandIn"
import { Effect } from "effect"
import { onTestFinished, vi } from "vitest"
import { emptyDatabase, noPostgres, psql } from "../../../../packages/store-postgres/test/support.ts"
import { workspace } from "../weir.ts"
import { everyType, fill, rowsOf, schemaOf, table } from "./support.ts"

describe.skipIf(noPostgres)("weir table copy and export with postgres://", () => {
  it.live("takes every type from SQLite through PostgreSQL and YTsaurus, and back", () =>
    Effect.flatMap(YtStandIn.make({ token: "t0ken" }), (cluster) =>
      Effect.promise(async () => {
        vi.stubEnv("YT_TOKEN", "t0ken")
        onTestFinished(() => void vi.unstubAllEnvs())
        const [{ path, read }, { schema, rows }] = [workspace(), everyType()]
        const route = [path("a.db"), emptyDatabase(), `yt://${cluster.address}`, emptyDatabase(), path("b.db")]
        await fill(route[0], "//shop/t", schema, rows)
        for (const [index, to] of route.slice(1).entries()) {
          expect(await table("copy", "--store", route[index], "--to", to)).not.toContain(new URL(route[1]).password)
          expect(await table("copy", "--store", route[0], "--to", to)).toContain("Copied 0 rows")
        }
        expect(await rowsOf(path("b.db"), "//shop/t")).toStrictEqual(rows)
        await table("export", "//shop/t", path("a.yson"), "--store", route[0])
        await table("export", "//shop/t", path("b.yson"), "--store", route[1])
        expect(read("b.yson")).toBe(read("a.yson"))
      }),
    ),
  )

  it("minds the rows of a table that it adopts, names the row that a constraint refuses, and goes on", async () => {
    const [from, to] = [workspace().path("a.db"), emptyDatabase()]
    const rows = Array.from({ length: 500 }, (_, key) => [key, key === 321 ? -1 : key])
    await fill(from, "//public/t", schemaOf("k=int64!", "v=int64"), rows)
    psql(
      to,
      "CREATE TABLE t (k bigint PRIMARY KEY, v bigint CONSTRAINT plus CHECK (v >= 0)); INSERT INTO t VALUES (-5, 1)",
    )
    const copy = () => table("copy", "--store", from, "--to", to)
    await expect(copy()).rejects.toThrow(/\(k=-5\) is not in the source/)
    psql(to, "DELETE FROM t")
    await expect(copy()).rejects.toThrow(/refused the row with the key \(k=321\).*plus/s)
    psql(to, "ALTER TABLE t DROP CONSTRAINT plus")
    expect(await copy()).toMatch(/Copied 179 rows .* It had 321 already/)
    expect(await rowsOf(to, "//public/t")).toEqual(rows)
  })
})
