import type { Measurement } from "./processes.ts"
import { median } from "./statistics.ts"

/** One system's speed on one workload. */
export interface Rate {
  readonly workload: string
  readonly system: string
  /** From the median run. It includes start-up, except for a companion. */
  readonly eventsPerSecond: number
  readonly peakMegabytes: number
  readonly events: number
  /** Of each run. */
  readonly seconds: ReadonlyArray<number>
  readonly startupSeconds: number
  readonly parallelism?: number
}

export type FigureId =
  | "busy-p99"
  | "idle-p99"
  | "more-events-time"
  | "more-keys-time"
  | "scale-memory"
  | "small-run"
  | "small-run-against-baseline"

/** Any other measurement of Weir. */
export interface Figure {
  readonly workload: string
  readonly system: string
  readonly figure: string
  readonly value: number
  readonly unit: "ms" | "MB" | "times" | "events/s"
  /** How a target finds it, since the wording depends on the size of the input. */
  readonly id?: FigureId | undefined
}

interface Setup {
  readonly version: string
  readonly settings: string
  readonly hardware: string
}

/** An entry of the `--json` file. */
export type Result = (Rate | Figure) & Setup

export const isRate = <A extends Rate | Figure>(result: A): result is A & Rate => "eventsPerSecond" in result

export const rateOf = (
  workload: string,
  system: string,
  events: number,
  taken: ReadonlyArray<Measurement>,
): Omit<Rate, "startupSeconds"> => {
  const seconds = taken.map((measurement) => measurement.seconds)
  const peakMegabytes = Math.max(...taken.map((measurement) => measurement.peakMegabytes))
  return { workload, system, eventsPerSecond: Math.round(events / median(seconds)), peakMegabytes, events, seconds }
}

export const rateOfSystem = (rates: ReadonlyArray<Rate>, workload: string, system: string): Rate | undefined =>
  rates.find((rate) => rate.workload === workload && rate.system === system)

/** NaN if the runs were too short to tell. */
export const rateWithoutStartup = ({ workload, events, seconds, startupSeconds }: Rate): number => {
  const working = median(seconds) - (workload === "companion" ? 0 : startupSeconds)
  return working > 0 ? events / working : NaN
}

export const figuresOf = (
  workload: string,
  figures: ReadonlyArray<readonly [figure: string, value: number, unit: Figure["unit"], id?: FigureId]>,
): Array<Figure> => figures.map(([figure, value, unit, id]) => ({ workload, system: "weir", figure, value, unit, id }))
