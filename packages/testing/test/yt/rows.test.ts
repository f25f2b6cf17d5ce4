import { describe, expect, it } from "@effect/vitest"
import { Yson } from "@weir/yson"
import { rows, run, start, T, yson } from "./support.ts"

const V = 'path="//home/v"'
const KEY = "{name=k;type=int64;sort_order=ascending}"

const withTable = async (columns: string, options?: Parameters<typeof start>[0]) => {
  const started = await start(options)
  await run(started.standIn.createTable("//home/v", `[${columns}]`))
  return started
}

const STRUCT = "{type_name=struct;members=[{name=a;type=uuid};{name=b;type={type_name=optional;item=int8}}]}"
const DECIMAL = "{type_name=decimal;precision=3;scale=1}"
const DICT = "{type_name=dict;key=string;value=bool}"

describe("the stand-in's sorted tables", () => {
  it("nulls the columns that a write leaves out, and keeps them in an update", async () => {
    const { call } = await start()
    await call("insert_rows", T, "{id=a;n=1;note=x};{id=b;n=1;note=x};{id=c}")
    await call("insert_rows", T, "{id=a;n=2}")
    await call("insert_rows", `${T};update=%true`, "{id=b;n=2}")
    await call("delete_rows", T, "{id=c}")
    expect(await call("lookup_rows", T, "{id=b};{id=c};{id=a}")).toEqual(rows("{id=b;n=2;note=x};{id=a;n=2;note=#}"))
    expect(await call("lookup_rows", `${T};keep_missing_rows=%true;column_names=[n]`, "{id=c};{id=a}")).toEqual(
      rows("#;{n=2}"),
    )
    await expect(call("insert_rows", `${T};update=%true`, "{id=b}")).rejects.toThrow(/not in the key/)
  })

  it("takes a key column that is left out as null", async () => {
    const { call } = await start()
    await call("insert_rows", T, "{n=1}")
    expect(await call("lookup_rows", `${T};column_names=[id;n]`, "{}")).toEqual(rows("{id=#;n=1}"))
  })

  it("tells keys apart by type and by where their parts end, but not by the sign of zero", async () => {
    const key = ["a", "b"].map((name) => `{name=${name};type=any;sort_order=ascending}`).join(";")
    const { call, select } = await withTable(`${key};{name=v;type=int64}`)
    const keys = ["a=1", "a=1u", "a=0.", "a=1.", "a=%true", 'a="1"', "a=x;b=yz", "a=xy;b=z", "a=[1]", "a=[1;1]"]
    await call(
      "insert_rows",
      V,
      keys
        .map((each, v) => `{${each};v=${v}};`)
        .toReversed()
        .join(""),
    )
    await call("insert_rows", V, "{a=-0.;v=2}")
    expect(await select("v from [//home/v]")).toEqual(rows(keys.map((_, v) => `{v=${v}};`).join("")))
    await expect(call("insert_rows", V, "{a={}}")).rejects.toThrow(/cannot be compared/)
  })

  it("computes key columns, and refuses them in rows and keys", async () => {
    const hash = '{name=h;type=uint64;expression="farm_hash(k) % 1000";sort_order=ascending}'
    const { call, select } = await withTable(`${hash};${KEY};{name=v;type=int64}`)
    await call("insert_rows", V, "{k=1};{k=2};{k=3}")
    const [found] = await call("lookup_rows", V, "{k=2}")
    expect((found as Yson.Dictionary).get("h")).toBeInstanceOf(Yson.Uint64)
    expect(await select("* from [//home/v] where k = 2", "input_row_limit=1")).toEqual([found])
    for (const command of ["insert_rows", "lookup_rows", "delete_rows"]) {
      await expect(call(command, V, "{h=1u;k=1}")).rejects.toThrow(/^307.*"h".*computed/)
    }
    await expect(call("lookup_rows", V, "{k=1;v=1}")).rejects.toThrow(/^307/)
  })

  it("merges aggregate columns only when asked", async () => {
    const columns = ["sum", "min", "max", "first"].map((name) => `{name=${name};type=int64;aggregate=${name}}`)
    const { call } = await withTable(`${KEY};${columns.join(";")}`)
    const all = (value: string) => `{k=1;sum=${value};min=${value};max=${value};first=${value}}`
    await call("insert_rows", `${V};aggregate=%true`, ["#", "5", "3", "#", "7"].map(all).join(";"))
    expect(await call("lookup_rows", V, "{k=1}")).toEqual(rows("{k=1;sum=15;min=3;max=7;first=5}"))
    await call("insert_rows", V, all("1"))
    expect(await call("lookup_rows", V, "{k=1}")).toEqual(rows(all("1")))
  })

  it.each([
    ["uint64", "5", "5u"],
    ["int8", "5u", "5"],
    ["float", "0.1", String(Math.fround(0.1))],
    [DECIMAL, String.raw`"\x80\0\0\x0f"`, String.raw`"\x80\0\0\x0f"`],
    [STRUCT, '{a="sixteen-letters!"}', '{a="sixteen-letters!";b=#}'],
    [DICT, "[[a;%true]]", "[[a;%true]]"],
    ["{type_name=variant;elements=[{type=int8};{type=utf8}]}", "[1;x]", "[1;x]"],
    ["{type_name=optional;item={type_name=optional;item=int8}}", "[#]", "[#]"],
  ])("stores a value of type %s: %s", async (type, given, stored) => {
    const { call } = await withTable(`${KEY};{name=v;type_v3=${type}}`)
    await call("insert_rows", V, `{k=1;v=${given}}`)
    expect(await call("lookup_rows", V, "{k=1}")).toEqual(rows(`{k=1;v=${stored}}`))
  })

  it.each([
    ["uint64", "-1"],
    ["int64", "9223372036854775808u"],
    ["int8", "128"],
    ["int64", "1."],
    ["double", "1"],
    ["bool", "true"],
    ["string", "#"],
    ["utf8", String.raw`"\xff"`],
    ["date", "50000"],
    ["uuid", '"123e4567-e89b-12d3-a456-426614174000"'],
    [DECIMAL, '"1.5"'],
    [STRUCT, '{a="sixteen-letters!";c=1}'],
    [STRUCT, "{b=1}"],
    [DICT, "{a=%true}"],
    ["{type_name=list;item=uint64}", "[1]"],
  ])("refuses a value of type %s: %s", async (type, given) => {
    const { call } = await withTable(`${KEY};{name=v;type_v3=${type}}`)
    await expect(call("insert_rows", V, `{k=1;v=${given}}`)).rejects.toThrow(/^307.*olumn "v"/)
  })

  it("stores # in an any column as an entity, unless the format says otherwise", async () => {
    const { call, select } = await withTable(`${KEY};{name=v;type=any}`)
    await call("insert_rows", V, "{k=1;v=#}")
    await call("insert_rows", `${V};input_format=<enable_null_to_yson_entity_conversion=%false>yson`, "{k=2;v=#}")
    expect(await select("* from [//home/v]")).toEqual(rows("{k=1;v=#};{k=2;v=#}"))
    expect(await select("k from [//home/v] where is_null(v)")).toEqual(rows("{k=2}"))
  })

  it("refuses long values and NaN keys, and then writes none of the rows", async () => {
    const columns = "{name=k;type=double;sort_order=ascending};{name=v;type=string}"
    const { call, column } = await withTable(columns, { limits: { valueBytes: 4 } })
    await call("insert_rows", V, '{k=0.;v="éé"}')
    await expect(call("insert_rows", V, '{k=1.};{k=2.;v="ééa"}')).rejects.toThrow(/^326/)
    await expect(call("insert_rows", V, "{k=1.};{k=%nan}")).rejects.toThrow(/^325/)
    expect(await column("//home/v", "k")).toEqual([0])
  })

  it("takes and gives plain objects directly", async () => {
    const { standIn } = await withTable(`${KEY};{name=s;type_v3=${STRUCT}};{name=d;type_v3=${DECIMAL}}`)
    const row = { k: 2n ** 62n, s: yson('{a="123e4567-e89b-12d3-a456-426614174000";b=1}'), d: "1.5" }
    await run(standIn.insert("//home/v", [row, { ...row, k: 1 }, { ...row, k: 2 }]))
    await run(standIn.delete("//home/v", [{ k: 2 }]))
    expect(await run(standIn.rows("//home/v"))).toEqual([{ ...row, k: 1 }, row])
    await expect(run(standIn.insert("//home/v", [{ k: "1" }]))).rejects.toThrow('Row 0, column "k"')
    await expect(run(standIn.rows("//home/none"))).rejects.toThrow('no child with key "none"')
  })

  it("does not make a table of the other kind than was asked for", async () => {
    const { standIn, field } = await start()
    await expect(run(standIn.createTable("//x", "[{name=v;type=int64}]"))).rejects.toThrow(/key/)
    await expect(run(standIn.createQueue("//x", `[${KEY};{name=v;type=int64}]`))).rejects.toThrow(/key/)
    expect(await field("value", "exists", 'path="//x"')).toBe(false)
  })
})
