import type { Command } from "../processes.ts"
import type { Input } from "../workloads.ts"

export interface Job {
  readonly input: Input
  /** Empty folders, for the system's own files and for its rows. */
  readonly stateFolder: string
  readonly outputFolder: string
  readonly parallelism: number
}

export interface Peer {
  readonly name: string
  readonly settings: string
  /** Installs what is missing, and gives the versions. */
  readonly install: () => Promise<string>
}

export interface System extends Peer {
  /** Each is tried once, and the fastest is kept. */
  readonly parallelisms?: ReadonlyArray<number>
  /** A slow system gets this share of the events. */
  readonly share?: number
  /** Does the set-up that is not timed, and gives the command that is. */
  readonly prepare: (job: Job) => Promise<Command>
}
