// Chooses the partitions to read in an epoch, so that sources move through event time in step.
import type { PartitionCursor } from "./PartitionCursor.ts"
import type { SourceStage } from "./SourceStage.ts"

export interface Reading<E> {
  readonly stage: SourceStage<E>
  readonly cursor: PartitionCursor
}

/** Rows of a passthrough with no event time column are all of the present, which says nothing about their order. */
const hasEventTime = ({ stage }: Reading<unknown>): boolean => {
  const { eventTime, code } = stage.worker.step
  return code !== undefined || eventTime !== undefined
}

/** Whether it has run further ahead of a caught-up partition of its alignment group than `drift_bound` allows. */
const hasDrifted = (
  reading: Reading<unknown>,
  waiting: ReadonlyArray<Reading<unknown>>,
  nowMillis: number,
): boolean => {
  const own = reading.stage.worker.step.source!.alignment
  return (
    own !== undefined &&
    waiting.some(
      ({ stage, cursor }) =>
        stage.worker.step.source!.alignment?.group === own.group &&
        reading.cursor.latest > cursor.latest + own.driftMillis / 1000 &&
        !stage.isIdle(cursor, nowMillis),
    )
  )
}

/**
 * Of the partitions with a backlog, only the furthest behind is read: reading ahead would only fill the state with
 * windows that cannot close yet. Caught-up partitions are always asked for more, and the slowest is never paused.
 */
export const choosePartitions = <E>(stages: ReadonlyArray<SourceStage<E>>, nowMillis: number): Array<Reading<E>> => {
  const open = stages.flatMap((stage) =>
    stage.cursors.filter((cursor) => cursor.status !== "end").map((cursor) => ({ stage, cursor })),
  )
  // Reference data is loaded before what is joined with it, which would otherwise miss at random.
  const filling = open.filter(({ stage, cursor }) => stage.referencePath !== undefined && cursor.status === "more")
  const delivering = stages.some((stage) => stage.referencePath?.some((inbox) => inbox.size > 0))
  if (filling.length > 0 || delivering) return filling
  const waiting = open.filter(({ cursor }) => cursor.status === "waiting")
  const allowed = open.filter((reading) => !hasDrifted(reading, waiting, nowMillis))
  const isInStep = (reading: Reading<E>): boolean => reading.cursor.status === "more" && hasEventTime(reading)
  const slowest = Math.min(...allowed.filter(isInStep).map(({ cursor }) => cursor.latest))
  return allowed.filter((reading) => !isInStep(reading) || reading.cursor.latest === slowest)
}
