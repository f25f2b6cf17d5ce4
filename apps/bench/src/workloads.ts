import { existsSync, mkdirSync, renameSync } from "node:fs"
import { join } from "node:path"
import { writeTraffic } from "@weir/examples/wait-click-join/traffic"
import { writeBids, writeSideTable } from "./inputs/bids.ts"
import { writeVisits } from "./inputs/visits.ts"

export const ENGINE_WORKLOADS = ["click-join", "counter", "sessions", "enrich"] as const
export type Workload = (typeof ENGINE_WORKLOADS)[number]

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

const generated = (folder: string, write: (fileOf: (stream: string) => string) => void): string => {
  if (existsSync(folder)) return folder
  // An interrupted run must not leave half an input under the final name.
  const unfinished = `${folder}.unfinished`
  mkdirSync(unfinished, { recursive: true })
  write((stream) => join(unfinished, `${stream}.jsonl`))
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
  const folder = generated(join(cache, `bids-${events}`), (fileOf) => {
    writeBids(fileOf("bid"), events)
    writeSideTable(fileOf("side"))
  })
  return { workload, events, folder }
}
