// NYT::NFlow::TSyncQueueSink and NYT::NFlow::TAsyncQueueSink
import type { TableSchema } from "@weir/core"
import type { Sink } from "@weir/runtime"
import { commitsTo } from "../../Clusters.ts"
import { clusterLabel } from "../../places.ts"
import { filteredColumns } from "../columns.ts"
import { notInCommit } from "../nodes.ts"
import { defineClass, refuse, type Settings } from "../Settings.ts"
import { appendInCommit, type Setup } from "./inCommit.ts"
import { DEFAULT_META_COLUMN } from "./meta.ts"
import { appendByProducer } from "./producer.ts"
import { makeRouter, ROUTING_PARAMETERS } from "./routing.ts"

const COMMON = ["column_filter", "write_flow_queue_meta", "flow_queue_meta_column", "update_partition_count_period"]
const HEARTBEAT_PERIOD = "flow_queue_meta_heartbeat_period"

const readSetup = (settings: Settings, stream: TableSchema.TableSchema): Setup => {
  const columns = filteredColumns(settings, stream)
  const writesMeta = settings.flag("write_flow_queue_meta")
  const metaColumn = writesMeta ? (settings.text("flow_queue_meta_column") ?? DEFAULT_META_COLUMN) : undefined
  if (columns.some(({ name }) => name === metaColumn)) {
    refuse(
      "write_flow_queue_meta",
      `The stream has a column "${metaColumn}" of its own. Leave it out with column_filter.`,
    )
  }
  return {
    queue: settings.place("queue_path"),
    stream,
    columns,
    router: makeRouter(settings, stream),
    metaColumn,
    heartbeatMillis: settings.millis(HEARTBEAT_PERIOD) ?? 10_000,
    recountMillis: settings.millis("update_partition_count_period") ?? 60_000,
    requireSyncReplica: undefined,
  }
}

export const syncQueueSink = defineClass(
  { required: ["queue_path"], optional: [...COMMON, ...ROUTING_PARAMETERS], dynamic: [HEARTBEAT_PERIOD] },
  (settings, { schema, store }): Sink.Transactional => {
    const setup = readSetup(settings, schema)
    if (!commitsTo(store, setup.queue.cluster)) {
      refuse("queue_path", `${notInCommit("TSyncQueueSink", setup.queue, store)} Use TAsyncQueueSink, with a producer.`)
    }
    return appendInCommit(setup)
  },
)

export const asyncQueueSink = defineClass(
  {
    required: ["queue_path"],
    optional: [...COMMON, "producer_path", "require_sync_replica"],
    dynamic: [HEARTBEAT_PERIOD, "max_rows_per_write"],
  },
  (settings, { pipeline, id, schema, store }): Sink.Sink | Sink.Transactional => {
    const setup = { ...readSetup(settings, schema), requireSyncReplica: settings.flag("require_sync_replica", true) }
    const { cluster } = setup.queue
    if (commitsTo(store, cluster)) return appendInCommit(setup)
    const elsewhere = `The store is not on ${clusterLabel(cluster)}, the queue's cluster`
    if (setup.metaColumn !== undefined) {
      refuse(
        "write_flow_queue_meta",
        `${elsewhere}, and Weir writes event times and heartbeats only in the store's commit.`,
      )
    }
    if (!settings.has("producer_path")) refuse("queue_path", `${elsewhere}, so the sink needs a producer_path.`)
    const producer = settings.place("producer_path")
    if (producer.cluster !== cluster) refuse("producer_path", "The producer must be on the queue's cluster.")
    const rowsPerWrite = settings.count("max_rows_per_write") ?? 10_000
    return appendByProducer({ ...setup, producer, owner: `weir/${pipeline}/${id}`, rowsPerWrite })
  },
)
