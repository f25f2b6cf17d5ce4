export interface Options {
  /** Overrides the workload's default number of events. */
  readonly events: number | undefined
  /** With 0, a workload only makes its inputs. */
  readonly runs: number
  /** Fixes the parallelism, instead of trying each and keeping the best. */
  readonly parallelism: number | undefined
  /** The folder of another built checkout to compare with. */
  readonly baseline: string | undefined
  /** Holds the generated inputs. */
  readonly inputs: string
  /** Holds the files of one run at a time. */
  readonly scratch: string
}
