/** One system's speed on one workload. */
export interface Rate {
  readonly workload: string
  readonly system: string
  /** From the median run, start-up included. */
  readonly eventsPerSecond: number
  readonly peakMegabytes: number
  readonly events: number
  /** Of each run. */
  readonly seconds: ReadonlyArray<number>
  readonly startupSeconds: number
  readonly parallelism?: number
}

/** Any other measurement of Weir. */
export interface Figure {
  readonly workload: string
  readonly system: string
  readonly figure: string
  readonly value: number
  readonly unit: "ms" | "MB" | "times" | "events/s"
}

export interface Setup {
  readonly version: string
  readonly settings: string
  readonly hardware: string
}

/** An entry of the `--json` file. */
export type Result = (Rate | Figure) & Setup

export const isRate = <A extends Rate | Figure>(result: A): result is A & Rate => "eventsPerSecond" in result
