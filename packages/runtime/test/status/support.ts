import { Effect } from "effect"
import { Status, Store } from "../../src/index.ts"
import type { Job } from "../engine/jobs.ts"
import type { Feed } from "../engine/world.ts"

export const live = (...rows: Feed["rows"]): Feed => ({ rows, live: true })

/** As another process would, on a store that refuses every write. */
export const statusOf = (store: Store.Service, { pipeline, config }: Job, options?: Status.ReadOptions) => {
  const refuse = () => Effect.die("The status must only read")
  const reader = { ...store, acquire: refuse, commit: refuse, write: refuse, createTable: refuse, addColumns: refuse }
  return Effect.provideService(Status.read(pipeline, config, options), Store.Store, reader)
}

export const listening = () => {
  const heard: Array<Status.Status> = []
  return { heard, onStatus: (status: Status.Status) => Effect.sync(() => void heard.push(status)) }
}

export const explained = (status: Status.Status): string => Status.explainTimers(status, status.timers.at(-1)!)
