import { describe, expect, it } from "@effect/vitest"
import type { Yson } from "@weir/yson"
import { Q, rows, run, start, yson } from "./support.ts"

const QUEUE = 'queue_path="//home/q"'
const CONSUMER = `${QUEUE};consumer_path="//home/c";partition_index=1`
const SESSION = `${QUEUE};producer_path="//home/p";session_id=s`

const values = (found: Yson.List, name: string) => found.map((row) => (row as Yson.Dictionary).get(name))

const withRows = async () => {
  const started = await start()
  await started.call("insert_rows", Q, [..."abcd"].map((text) => `{"$tablet_index"=1;text=${text}}`).join(";"))
  return started
}

describe("the stand-in's queues", () => {
  it("give rows with their place, within the limits of a pull", async () => {
    const { call, select } = await withRows()
    const pull = (more: string) => call("pull_queue", `${QUEUE};partition_index=1;${more}`)
    expect(await pull("offset=1;max_row_count=1")).toEqual(rows('{"$tablet_index"=1;"$row_index"=1;text=b}'))
    expect(values(await pull("offset=0;max_data_weight=1"), "text")).toEqual(["a"])
    expect(await pull("offset=9")).toEqual([])
    const query = "text from [//home/q] where [$tablet_index] = 1 and [$row_index] between 1 and 2"
    expect(await select(query, "input_row_limit=2")).toEqual(rows("{text=b};{text=c}"))
  })

  it("start a pull after the trimmed rows", async () => {
    const { call, send, field } = await withRows()
    await call("trim_rows", `${Q};tablet_index=1;trimmed_row_count=3`)
    await call("trim_rows", `${Q};tablet_index=1;trimmed_row_count=1`)
    const { body, headers } = await send("pull_queue", `${QUEUE};partition_index=1;offset=0`)
    expect(values(rows(body.toString()), "$row_index")).toEqual([3n])
    expect(yson(headers["x-yt-response-parameters"] as string)).toEqual(yson("{start_offset=3}"))
    const tablets = (await field("tablets", "get_tablet_infos", `${Q};tablet_indexes=[0;1]`)) as Yson.List
    expect([values(tablets, "total_row_count"), values(tablets, "trimmed_row_count")]).toEqual([
      [0n, 4n],
      [0n, 3n],
    ])
    await expect(call("trim_rows", `${Q};tablet_index=1;trimmed_row_count=5`)).rejects.toThrow(/it has 4/)
  })

  it("fill in the commit's timestamp and the running weight", async () => {
    const { standIn, call, begin, field, column } = await start()
    const system = '{name="$timestamp";type=uint64};{name="$cumulative_data_weight";type=int64}'
    await run(standIn.createQueue("//s", `[{name=text;type=string};${system}]`))
    const tx = await begin()
    await call("insert_rows", `path="//s";${tx}`, "{text=abc};{text=d}")
    const { value } = (await field("primary_commit_timestamp", "commit_transaction", tx)) as Yson.Uint64
    expect(await column("//s", "$timestamp")).toEqual([value, value])
    expect(await column("//s", "$cumulative_data_weight")).toEqual([20, 38])
    await expect(call("insert_rows", 'path="//s"', '{"$timestamp"=1u}')).rejects.toThrow(/^307/)
  })

  it("refuse updates, lookups and tablets that they lack", async () => {
    const { call } = await start()
    await expect(call("insert_rows", `${Q};update=%true`, "{text=a}")).rejects.toThrow(/"update"/)
    await expect(call("lookup_rows", Q, "{}")).rejects.toThrow(/not sorted/)
    await expect(call("insert_rows", Q, '{"$tablet_index"=2}')).rejects.toThrow(/no tablet 2/)
  })

  it("serve a registered consumer from its offset, which moves with a commit", async () => {
    const { standIn, call, begin } = await withRows()
    await call("create", 'type=queue_consumer;path="//home/c"')
    const unread = async () => values(await call("pull_queue_consumer", CONSUMER), "text").join("")
    await expect(unread()).rejects.toThrow(/^901.*not registered/)
    await call("register_queue_consumer", `${QUEUE};consumer_path="//home/c";vital=%true`)
    const [first, second] = [await begin(), await begin()]
    for (const tx of [first, second])
      await call("advance_queue_consumer", `${CONSUMER};old_offset=0;new_offset=3;${tx}`)
    expect(await unread()).toBe("abcd")
    await call("commit_transaction", first)
    expect(await unread()).toBe("d")
    await expect(call("commit_transaction", second)).rejects.toThrow(/^1700/)
    await expect(call("advance_queue_consumer", `${CONSUMER};old_offset=0;new_offset=4`)).rejects.toThrow(/^3100/)
    expect(await run(standIn.rows("//home/c"))).toEqual([
      { queue_cluster: "stand-in", queue_path: "//home/q", partition_index: 1, offset: 3, meta: null },
    ])
  })

  it("take each of a producer's sequence numbers once, from its latest epoch alone", async () => {
    const { standIn, call, column } = await start()
    await run(standIn.createProducer("//home/p"))
    const push = (more: string, body: string) => call("push_queue_producer", `${SESSION};${more}`, body)
    await expect(push("epoch=0;sequence_number=0", "{text=a}")).rejects.toThrow(/has not been created/)
    expect(await call("create_queue_producer_session", SESSION)).toEqual(
      rows("{epoch=0;sequence_number=-1;user_meta=#}"),
    )
    await push("epoch=0;sequence_number=0;user_meta=m", "{text=a};{text=b}")
    expect(await call("create_queue_producer_session", SESSION)).toEqual(
      rows("{epoch=1;sequence_number=1;user_meta=m}"),
    )
    expect(await push("epoch=1", '{"$sequence_number"=1;text=b};{"$sequence_number"=5;text=c}')).toEqual(
      rows("{last_sequence_number=5;skipped_row_count=1}"),
    )
    await expect(push("epoch=0;sequence_number=9", "{text=z}")).rejects.toThrow(/^3102/)
    await expect(push("epoch=2;sequence_number=9", "{text=z}")).rejects.toThrow(/^3101/)
    await expect(push("epoch=1", "{text=z}")).rejects.toThrow(/^3103/)
    await expect(push("epoch=1", '{"$sequence_number"=9};{"$sequence_number"=9}')).rejects.toThrow(/^3103/)
    expect((await column("//home/q", "text")).sort()).toEqual(["a", "b", "c"])
  })
})
