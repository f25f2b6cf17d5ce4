import { describe, expect, it } from "@effect/vitest"
import { EVENTS, rows, run, start, STATE, T, yson } from "./support.ts"

const table = (attributes: string) => `type=table;path="//home/new";attributes={${attributes}}`

describe("the stand-in's Cypress", () => {
  it("creates parents only when asked, and replaces or accepts a node only when asked", async () => {
    const { field } = await start()
    const create = (more: string) => field("node_id", "create", `path="//home/a/b";${more}`)
    await expect(create("type=map_node")).rejects.toThrow(/^500/)
    const id = await create("type=map_node;recursive=%true")
    await expect(create("type=map_node")).rejects.toThrow(/^501/)
    expect(await create("type=map_node;ignore_existing=%true")).toBe(id)
    await expect(create("type=document;ignore_existing=%true")).rejects.toThrow(/^501.*as a map_node/)
    expect(await create("type=document;force=%true")).not.toBe(id)
  })

  it("leaves the old node when its replacement is refused", async () => {
    const { call, get } = await start()
    await expect(call("create", `type=table;${T};force=%true;attributes={dynamic=%true}`)).rejects.toThrow(/"schema"/)
    expect(await get("//home/t/@tablet_state")).toBe("mounted")
  })

  it("repeats the first reply to a mutation id", async () => {
    const { field } = await start()
    const create = (more = "") => field("node_id", "create", `type=map_node;path="//x";mutation_id="1-2-3-4";${more}`)
    expect(await create()).toBe(await create("retry=%true"))
    await expect(create()).rejects.toThrow(/"retry" is not set/)
  })

  it("shows attributes, built in and the user's", async () => {
    const { call, field, get } = await start({ clusterName: "hume" })
    await call("set", 'path="//home/q/@tags/a";recursive=%true', "1")
    expect(await field("value", "get", 'path="//home/q/@";attributes=[type;key;tablet_count;tags;nothing]')).toEqual(
      yson("{type=table;key=q;tablet_count=2;tags={a=1}}"),
    )
    expect(await get(`#${await get("//home/t/@id")}/@schema/0/name`)).toBe("id")
    expect(await get("//sys/@cluster_name")).toBe("hume")
    await call("remove", 'path="//home/q/@tags"')
    await expect(get("//home/q/@tags")).rejects.toThrow(/^500/)
    await expect(call("set", 'path="//home/q/@dynamic"', "%false")).rejects.toThrow(/cannot be changed/)
  })

  it("lists children with attributes, and marks a list that is cut short", async () => {
    const { field } = await start()
    expect(await field("value", "list", 'path="//home";attributes=[sorted]')).toEqual(
      yson("[<sorted=%false>q;<sorted=%true>t]"),
    )
    expect(await field("value", "list", 'path="//home";max_size=1')).toEqual(yson("<incomplete=%true>[q]"))
  })

  it("sets trees and parts of documents, under names with escapes", async () => {
    const { call, get } = await start()
    await call("set", 'path="//home/m"', '{"a/b"={n=1};"é"=[2]}')
    expect(await get(String.raw`//home/m/a\/b/n/@type`)).toBe("int64_node")
    expect(await get(String.raw`//home/m/\xc3\xa9/0`)).toBe(2n)
    await expect(call("set", 'path="//home/m"', "1")).rejects.toThrow(/only with "force"/)
    await call("create", 'type=document;path="//home/d";attributes={value={a=1;b=2}}')
    await call("set", 'path="//home/d/c"', "#")
    await call("remove", 'path="//home/d/a"')
    expect(await get("//home/d")).toEqual(yson("{b=2;c=#}"))
  })

  it("follows links in every path, but removes the link itself", async () => {
    const { standIn, call, field, get, select } = await start()
    await call("link", 'target_path="//home";link_path="//tmp/home"')
    await call("link", 'target_path="//tmp/home/t";link_path="//tmp/t"')
    await call("insert_rows", 'path="//tmp/t"', "{id=a}")
    expect(await select("id from [//tmp/home/t]")).toEqual(rows("{id=a}"))
    expect([await get("//tmp/t/@path"), await get("//tmp/t&/@type")]).toEqual(["//home/t", "link"])
    await call("remove", 'path="//tmp/home"')
    expect([await field("value", "exists", 'path="//tmp/t"'), await field("value", "exists", T)]).toEqual([false, true])
    await run(standIn.link("//tmp/loop", "//tmp/loop"))
    await expect(get("//tmp/loop")).rejects.toThrow(/too many links/)
  })

  it("removes a missing node only with force, and a full one unless recursive is false", async () => {
    const { call, field } = await start()
    await expect(call("remove", 'path="//nothing"')).rejects.toThrow(/^500/)
    await call("remove", 'path="//nothing/below";force=%true')
    await expect(call("remove", 'path="//home";recursive=%false')).rejects.toThrow(/not empty/)
    await call("remove", 'path="//home"')
    expect(await field("value", "exists", T)).toBe(false)
  })

  it("mounts a table only after a while", async () => {
    const { standIn, call, get } = await start({ mountDelay: "1 hour" })
    await call("create", table(`dynamic=%true;schema=<unique_keys=%true>${STATE}`))
    expect(await get("//home/new/@tablet_state")).toBe("unmounted")
    await call("mount_table", 'path="//home/new"')
    expect(await get("//home/new/@tablet_state")).toBe("transient")
    await expect(call("lookup_rows", 'path="//home/new"', "{id=a}")).rejects.toThrow(/^1702/)
    await run(standIn.mount("//home/new"))
    await call("mount_table", 'path="//home/new"')
    expect(await get("//home/new/@tablet_state")).toBe("mounted")
  })

  it.each([
    [table(`dynamic=%true;schema=${STATE}`), /needs "unique_keys"/],
    [table("dynamic=%true;schema=<unique_keys=%true>[{name=k;type=int64;sort_order=ascending}]"), /not in its key/],
    [table('dynamic=%true;schema=[{name="$timestamp";type=int64}]'), /reserved for the type uint64/],
    [table("schema=[{name=a;type=colour}]"), /Invalid schema/],
    [table("schema=[{name=a;type=int64;lock=l}]"), /does not model "lock"/],
    [table("schema=[{name=a;type=int64;aggregate=xdelta}]"), /does not model the aggregate/],
    [table(`dynamic=%true;schema=${EVENTS};max_data_ttl=1`), /does not model the attribute "max_data_ttl"/],
    [`type=table;path="//home/new";schema=${EVENTS}`, /does not model the parameter "schema"/],
    ['type=file;path="//home/new"', /does not model nodes of type "file"/],
    ['type=map_node;path="home"', /starts with neither/],
    ['type=map_node;path="//home/"', /malformed/],
    ['type=map_node;path="//home/t/x"', /cannot have children/],
    ['type=map_node;path="<cluster=other>//x"', /another cluster/],
    ['type=map_node;path="//x";transaction_id="1-2-3-4"', /create inside a transaction/],
  ])("refuses to create %s", async (parameters, message) => {
    await expect((await start()).call("create", parameters)).rejects.toThrow(message)
  })

  it("writes a static table, and reads its columns and row ranges", async () => {
    const { standIn, call, get } = await start()
    await run(standIn.createStaticTable("//home/s", STATE, [{ id: "a", n: 0 }]))
    await call("write_table", 'path="<append=%true>//home/s"', "{id=b;n=1};{id=c;n=2};{id=d;n=3}")
    expect(await get("//home/s/@row_count")).toBe(4n)
    const ranges = "[{lower_limit={row_index=2}};{exact={row_index=0}};{upper_limit={row_index=0}}]"
    expect(await call("read_table", `path=<columns=[n;other];ranges=${ranges}>"//home/s"`)).toEqual(
      rows("{n=2};{n=3};{n=0}"),
    )
    await expect(call("write_table", 'path="//home/s"', "{id=b};{id=a}")).rejects.toThrow(/out of order/)
    await expect(call("read_table", 'path=<ranges=[{exact={key=[a]}}]>"//home/s"')).rejects.toThrow(/does not model/)
    await expect(call("read_table", T)).rejects.toThrow(/does not model/)
  })
})
