import { existsSync, mkdirSync, renameSync } from "node:fs"
import { join } from "node:path"
import { writeTraffic } from "@weir/examples/wait-click-join/traffic"
import { writeBids, writeSideTable } from "./inputs/bids.ts"
import { writeNexmark } from "./inputs/nexmark.ts"
import { writeTasks } from "./inputs/tasks.ts"
import { writeVisits } from "./inputs/visits.ts"

export const ENGINE_WORKLOADS = ["click-join", "counter", "sessions", "enrich"] as const
const NEXMARK_QUERIES = ["q0", "q3", "q5", "q7", "q8", "q11", "q13", "q20"] as const
export const NEXMARK_STREAMS = ["person", "auction", "bid"] as const

type NexmarkWorkload = `nexmark-${(typeof NEXMARK_QUERIES)[number]}`
export type Workload = (typeof ENGINE_WORKLOADS)[number] | NexmarkWorkload | "threads"

export const NEXMARK_WORKLOADS: ReadonlyArray<NexmarkWorkload> = NEXMARK_QUERIES.map(
  (query) => `nexmark-${query}` as const,
)

export const isNexmark = (workload: string): workload is NexmarkWorkload => workload.startsWith("nexmark-")

export const queryOf = (workload: string): string => workload.slice("nexmark-".length)

/** A folder with a file `STREAM.jsonl` for each of the workload's input streams. */
export interface Input {
  readonly workload: Workload
  readonly events: number
  readonly folder: string
}

export const OPEN_KEYS = 100_000
const MAX_USERS = 5_000_000
/** A hit's key stays open for 10 s of waiting, and 10 s for events that are out of order. */
const OPEN_SECONDS = 20

const generated = (folder: string, write: (fileOf: (stream: string) => string, folder: string) => void): string => {
  if (existsSync(folder)) return folder
  // An interrupted run must not leave half an input under the final name.
  const unfinished = `${folder}.unfinished`
  mkdirSync(unfinished, { recursive: true })
  write((stream) => join(unfinished, `${stream}.jsonl`), unfinished)
  renameSync(unfinished, folder)
  return folder
}

export const clickInput = (cache: string, events: number, openKeys: number): Input => ({
  workload: "click-join",
  events,
  folder: generated(join(cache, `clicks-${events}-${openKeys}`), (fileOf) => {
    const hitsPerSecond = Math.ceil(openKeys / OPEN_SECONDS)
    writeTraffic({ events, hitsPerSecond, hitsFile: fileOf("hit"), actionsFile: fileOf("action") })
  }),
})

export const visitInput = (cache: string, events: number, users: number): Input => ({
  workload: "counter",
  events,
  folder: generated(join(cache, `visits-${events}-${users}`), (fileOf) => writeVisits(fileOf("visit"), events, users)),
})

/** Generates the input under `cache`, unless it is there already. */
export const inputOf = (cache: string, workload: Workload, events: number): Input => {
  if (workload === "click-join") return clickInput(cache, events, OPEN_KEYS)
  if (workload === "counter") return visitInput(cache, events, Math.min(MAX_USERS, Math.ceil(events / 2)))
  if (workload === "threads") {
    const folder = generated(join(cache, `tasks-${events}`), (fileOf) => writeTasks(fileOf("task"), events))
    return { workload, events, folder }
  }
  const folder = generated(join(cache, `${isNexmark(workload) ? "nexmark" : "bids"}-${events}`), (fileOf, target) => {
    if (isNexmark(workload)) writeNexmark(target, events)
    else writeBids(fileOf("bid"), events)
    writeSideTable(fileOf("side"))
  })
  return { workload, events, folder }
}
