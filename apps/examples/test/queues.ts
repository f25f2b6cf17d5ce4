// The queues that the join's ytsaurus.yson names, on a stand-in cluster.
import { Column, type IllegalArgument, TableSchema } from "@weir/core"
import type { YtStandIn } from "@weir/testing/YtStandIn"
import * as Effect from "effect/Effect"
import { Action, Hit, JoinedAction } from "../wait-click-join/pipeline.ts"

export const PATHS = {
  hits: "//weir/examples/hits",
  actions: "//weir/examples/actions",
  joined: "//weir/examples/joined",
  consumer: "//weir/examples/consumer",
  producer: "//weir/examples/producer",
  state: "//weir/examples/join-state",
}

const TIMESTAMP = Column.toSchema({ $timestamp: Column.Uint64 }).columns

export const createQueues = Effect.fnUntraced(function* (
  cluster: YtStandIn,
  tablets: number,
): Effect.fn.Return<void, IllegalArgument> {
  yield* cluster.createQueue(PATHS.hits, TableSchema.make([...Hit.schema!.columns, ...TIMESTAMP]), { tablets })
  yield* cluster.createQueue(PATHS.actions, TableSchema.make([...Action.schema!.columns, ...TIMESTAMP]), { tablets })
  yield* cluster.createQueue(PATHS.joined, JoinedAction.schema!)
  yield* cluster.createConsumer(PATHS.consumer, [PATHS.hits, PATHS.actions])
  yield* cluster.createProducer(PATHS.producer)
})
