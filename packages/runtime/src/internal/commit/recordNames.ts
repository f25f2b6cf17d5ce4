/** The names of a shard's marks, logs and timer queues. docs/engine.md says what each holds. */
export const recordNames = {
  format: "format",
  streams: "streams",
  stages: "stages",
  lastDeadLetter: "last-dead-letter",
  source: (stepId: string, sourceId: string): string => `source/${stepId}/${sourceId}`,
  partitionRows: (stepId: string, sourceId: string, partitionId: string, kind: string): string =>
    `read/${stepId}/${sourceId}/${partitionId}/${kind}`,
  waiting: (stageId: string): string => `waiting/${stageId}`,
  levels: (stepId: string): string => `watermarks/${stepId}`,
  timers: (stepId: string, streamId: string): string => `timer/${stepId}/${streamId}`,
  holds: (stepId: string, streamId: string): string => `hold/${stepId}/${streamId}`,
  namedHolds: (stepId: string, streamId: string): string => `named-hold/${stepId}/${streamId}`,
  sortedRows: (stepId: string): string => `sorted/${stepId}`,
  serial: (path: string): string => `serial/${path}`,
  round: (stepId: string): string => `round/${stepId}`,
  visitor: (stepId: string, streamId: string): string => `visitor/${stepId}/${streamId}`,
  sink: (id: string): string => `sink/${id}`,
}
