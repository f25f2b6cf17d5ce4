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
  /** A slow system gets this share of the events. */
  readonly share?: number
  /** Installs what is missing, starts the servers that it needs, and gives the versions. */
  readonly install: () => Promise<string>
}

export interface System extends Peer {
  /** Each is tried once, and the fastest is kept. */
  readonly parallelisms?: ReadonlyArray<number>
  /** Does the set-up that is not timed, and gives the command that is. */
  readonly prepare: (job: Job) => Promise<Command>
  /** After the command, and not timed: brings its rows to the output folder, and clears the servers. */
  readonly finish?: (job: Job) => Promise<void>
}

export interface Companion extends Peer {
  /** Serves the click join as `YT_FLOW_COMPANION_CONFIG` says. */
  readonly serve: Command
}
