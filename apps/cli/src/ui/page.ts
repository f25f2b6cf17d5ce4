// The server's side of the page: it follows a run, and sends its status to each open page.
import { type Status, Store } from "@weir/runtime"
import { Generator } from "@weir/spec/unstable"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as PubSub from "effect/PubSub"
import * as Stream from "effect/Stream"
import { CommandError } from "../CommandError.ts"
import { graphOf } from "../graph/graphOf.ts"
import type { Monitor, Subject } from "../monitor/Monitor.ts"
import type { Routes } from "../monitor/server.ts"
import { figuresOf, NO_FIGURES } from "./figures.ts"
import { History } from "./History.ts"
import type { Live } from "./protocol.ts"
import { fileRoutes, liveRoute, rowsRoute } from "./routes.ts"
import type { Table } from "./rows.ts"
import { withOutputs } from "./withOutputs.ts"

export interface Page extends Monitor {
  readonly onStatus: (status: Status.Status) => Effect.Effect<void>
  readonly routes: Routes
}

const hasEnded = ({ phase }: Live): boolean => phase !== "starting" && phase !== "running"

export const openPage: (subject: Subject) => Effect.Effect<Page, CommandError> = Effect.fnUntraced(function* ({
  pipeline,
  config,
  plan,
  outputs,
}) {
  const generated = Effect.mapError(Generator.outline(plan), ({ message }) => new CommandError({ message }))
  const graph = withOutputs(graphOf(config ?? (yield* generated), plan), outputs)
  const history = new History()
  let live: Live = { pipeline, store: null, phase: "starting", graph, ...NO_FIGURES }
  let store: Store.Service | undefined
  let tables: Status.Status["tables"] = []

  const ownTable = (path: string): Table | undefined => {
    const table = tables.find((each) => each.path === path)
    if (table === undefined) return undefined
    const states = plan.steps.find(({ id }) => id === table.computationId)?.code?.states
    return {
      path,
      positionWidth: states?.find(({ name }) => name === table.stateName)?.sorted?.position.columns.length ?? 0,
    }
  }

  // A slow reader skips to the newest.
  const changes = yield* PubSub.sliding<Live>({ capacity: 1, replay: 1 })
  const update = (change: Partial<Live>): Effect.Effect<void> =>
    Effect.suspend(() => Effect.asVoid(PubSub.publish(changes, (live = { ...live, ...change }))))
  yield* update({})

  return {
    routes: Layer.mergeAll(
      yield* fileRoutes,
      liveRoute(Stream.takeUntil(Stream.fromPubSub(changes), hasEnded)),
      rowsRoute(() => store, ownTable),
    ),
    onStatus: (status) =>
      Effect.suspend(() => {
        history.add(status)
        tables = status.tables
        return update({ ...figuresOf(graph, status, history), phase: status.ready ? "running" : live.phase })
      }),
    watch: (run) =>
      Effect.gen(function* () {
        store = yield* Store.Store
        yield* update({ store: store.name })
        return yield* run
      }).pipe(
        Effect.onExit((exit) => {
          store = undefined
          return update({ phase: Exit.isSuccess(exit) ? exit.value.status : "failed" })
        }),
      ),
  } satisfies Page
})
