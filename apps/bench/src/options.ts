export interface Options {
  /** In place of the workload's own number. */
  readonly events: number | undefined
  /** With 0, a workload only makes its inputs. */
  readonly runs: number
  /** In place of trying each. */
  readonly parallelism: number | undefined
  /** Holds the generated inputs. */
  readonly inputs: string
  /** Holds the files of one run at a time. */
  readonly scratch: string
}
