import type { Plan } from "@weir/core/unstable"
import type * as Effect from "effect/Effect"
import type { StoreError } from "../../Errors.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import type { CommitParticipant } from "../commit/CommitDraft.ts"
import type { ReplayOrder } from "../deadLetters/Replayer.ts"
import type { Ownership } from "../state/Ownership.ts"
import type { OpenedTable } from "../state/tables.ts"
import type { StepCode } from "../steps/HandlerRunner.ts"
import type { HandlerThread } from "../threads/HandlerThread.ts"
import type { Wiring } from "./wiring.ts"

/** Records the plan with the next commit. */
export interface Admission extends CommitParticipant {
  /** The source steps that read their input again after a reset, each with the time before which it skips rows. */
  readonly rereads: ReadonlyMap<string, number>
}

/** All that a session is built from, besides what its store holds. It lasts for the run. */
export interface Blueprint {
  readonly plan: Plan.Plan
  readonly wiring: Wiring
  /** By step. A passthrough has none. */
  readonly code: ReadonlyMap<string, StepCode>
  /** Those besides the main one. */
  readonly threads: ReadonlyArray<HandlerThread>
  readonly tables: ReadonlyMap<string, OpenedTable>
  readonly ownership: Ownership
  /** Fails if the stored pipeline is split into shards in another way. */
  readonly checkShards: (checkpoints: CheckpointStore) => Effect.Effect<void, StoreError>
  /** Fails if the plan would harm what the store holds. */
  readonly admit: (checkpoints: CheckpointStore) => Effect.Effect<Admission, StoreError>
  /** Whether the run has the `standby` option, which tells other replicas to go by its beat. */
  readonly hasStandby: boolean
  readonly leaveOpen: boolean
  readonly setsBadRowsAside: boolean
  /** How far an event time may be ahead of the clock. */
  readonly futureMillis: number
  readonly replay: ReplayOrder | undefined
}

type LetterSettings = Pick<Blueprint, "plan" | "setsBadRowsAside" | "replay">

/** Whether the run can make dead letters of inputs that have failed. */
export const keepsFailures = ({ plan, setsBadRowsAside, replay }: LetterSettings): boolean =>
  setsBadRowsAside || replay !== undefined || plan.steps.some(({ code }) => code?.failurePolicy?.deadLetter)

/** Whether the run can make dead letters. */
export const hasDeadLetters = (settings: LetterSettings): boolean =>
  keepsFailures(settings) || settings.plan.steps.some(({ code }) => code?.setsRowsAside)
