// Gives a shard's records, and the stored plan, the new names.
import { TableSchema } from "@weir/core"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import type { StoreError } from "../../Errors.ts"
import type { CheckpointStore } from "../commit/CheckpointStore.ts"
import type { CommitDraft } from "../commit/CommitDraft.ts"
import { recordNames } from "../commit/recordNames.ts"
import { decoding } from "../commit/storeCalls.ts"
import { SorterMark } from "../steps/EventTimeSorter.ts"
import { StreamsMark } from "../steps/openStreams.ts"
import { LevelsMark } from "../steps/StepClock.ts"
import { StagesMark } from "../steps/WaitingEvents.ts"
import { aggregateValuesOf, isSamePlace } from "./aggregateValues.ts"
import { isEventQueue, stepOfStage, streamOfRoute } from "./Holdings.ts"
import { copyLog, dataMarks, deleteLog, moveTimers, queuesOf } from "./records.ts"
import {
  aggregatesRenamed,
  columnsRenamed,
  localName,
  newName,
  type RenameRequest,
  type Renames,
  substitutions,
} from "./Renames.ts"
import { type Columns, columnsOf, schemaOf, stepIn, type StoredPlan, type StoredStep, streamIn } from "./StoredPlan.ts"
import { type NewNames, renamedMembers } from "./types.ts"
import { editingSorted, type EditRoute, rewriteQueue } from "./waitingRows.ts"

const renamedColumns = (columns: Columns, names: NewNames): Columns =>
  columnsOf(TableSchema.make(renamedMembers(schemaOf(columns).columns, names)))

export const newSinkId = ({ streams }: Renames, id: string): string =>
  id.replace(/^[^/#]+/, (streamId) => newName(streams, streamId))

const newStageId = ({ steps }: Renames, id: string): string =>
  newName(steps, stepOfStage(id)) + id.slice(stepOfStage(id).length)

const newInput = (renames: Renames, stepId: string, id: string): string =>
  newName(renames.streams, localName(renames.inputs, stepId, id))

/** A setting that names a field takes the code's value, if the two differ only by the rename. */
const following =
  ({ from, to }: RenameRequest) =>
  <A>(was: A, is: A | undefined): A =>
    typeof was === "string" && substitutions(was, from, to).includes(is as string) ? is! : was

const renamedDefinition = (
  old: StoredStep["definition"],
  now: StoredStep["definition"],
  request: RenameRequest,
  names: NewNames,
): StoredStep["definition"] => {
  if (old === undefined || now === undefined) return old
  const follow = following(request)
  const aggregates = old.aggregates && Record.mapKeys(old.aggregates, (name) => names.get(name) ?? name)
  return {
    ...old,
    options: Record.map(old.options, (value, name) => follow(value, now.options[name])),
    aggregates: aggregates && Record.map(aggregates, (meaning, name) => follow(meaning, now.aggregates?.[name])),
  }
}

export const renamedPlan = (
  before: StoredPlan,
  after: StoredPlan,
  renames: Renames,
  request: RenameRequest,
): StoredPlan => {
  const steps = before.steps.map((step) => {
    const id = newName(renames.steps, step.id)
    return {
      ...step,
      id,
      key: renamedColumns(step.key, columnsRenamed(renames, "key", id)),
      sources: step.sources.map((source) => ({ ...source, id: localName(renames.sources, step.id, source.id) })),
      inputs: step.inputs.map((streamId) => newInput(renames, step.id, streamId)),
      outputs: step.outputs.map((streamId) => newName(renames.streams, streamId)),
      timeField: following(request)(step.timeField, stepIn(after, id)?.timeField),
      timers: step.timers.map((stream) => ({ ...stream, id: localName(renames.timers, step.id, stream.id) })),
      tables: step.tables.map((table) => {
        const path = newName(renames.tables, table.path)
        return {
          ...table,
          path,
          values: table.values && renamedColumns(table.values, columnsRenamed(renames, "table", path)),
        }
      }),
      definition: renamedDefinition(
        step.definition,
        stepIn(after, id)?.definition,
        request,
        aggregatesRenamed(renames, step),
      ),
    }
  })
  const moved = <A extends { readonly path: string }>(each: A): A => ({
    ...each,
    path: newName(renames.tables, each.path),
  })
  const taken = renames.columns.flatMap(({ pairs }) => pairs.map(([, to]) => to))
  const overwritten = steps.flatMap(aggregateValuesOf).filter(({ name }) => taken.includes(name))
  return {
    steps,
    streams: before.streams.map((stream) => {
      const id = newName(renames.streams, stream.id)
      return { id, columns: renamedColumns(stream.columns, columnsRenamed(renames, "stream", id)) }
    }),
    sinks: before.sinks.map(({ id, streamId, table, receiver }) => ({
      id: newSinkId(renames, id),
      streamId: newName(renames.streams, streamId),
      table,
      receiver,
    })),
    rereads: before.rereads.map(([id, from]) => [newName(renames.steps, id), from]),
    // A column that is renamed to a removed aggregate's name has replaced that one's values.
    formerValues: Arr.differenceWith(isSamePlace)(before.formerValues?.map(moved) ?? [], overwritten),
    keptSteps: before.keptSteps?.map((step) => ({ ...step, tables: step.tables.map(moved) })),
  }
}

const newMarkName = (renames: Renames, name: string): string => {
  const [kind, stepId, id, ...rest] = name.split("/")
  const within = (pairs: Renames["steps"]): string => {
    const renamed = newName(pairs, `${stepId}/${id}`)
    return [kind, renamed === `${stepId}/${id}` ? `${newName(renames.steps, stepId)}/${id}` : renamed, ...rest].join(
      "/",
    )
  }
  if (kind === "source" || kind === "read") return within(renames.sources)
  if (kind === "timer" || kind === "visitor") return within(renames.timers)
  if (kind === "sink") return recordNames.sink(newSinkId(renames, name.slice("sink/".length)))
  return ["waiting", "watermarks", "sorted", "round"].includes(kind) ? `${kind}/${newStageId(renames, stepId)}` : name
}

/** Throws a `StoreError` if the mark is damaged. */
const renamedMark = (shard: CheckpointStore, renames: Renames, name: string): unknown => {
  const [kind, stepId] = name.split("/")
  const levels = (stored: typeof LevelsMark.Type): typeof LevelsMark.Type =>
    stored.map(([id, level]) => [newInput(renames, stepId, localName(renames.timers, stepId, id)), level])
  if (kind === "watermarks") return levels(shard.read(name, LevelsMark)!)
  if (kind === "sorted")
    return { ...shard.read(name, SorterMark), levels: levels(shard.read(name, SorterMark)!.levels) }
  if (name === recordNames.stages) return shard.read(name, StagesMark)!.map((id) => newStageId(renames, id))
  if (name !== recordNames.streams) return shard.read(name, Schema.Unknown)
  const { firstAfter, streams } = shard.read(name, StreamsMark)!
  // The mark keeps the streams of earlier plans, one of which may have had the new name.
  const kept = streams.filter(({ id }) => !renames.streams.some(([, to]) => to === id))
  return { firstAfter, streams: kept.map((stream) => ({ ...stream, id: newName(renames.streams, stream.id) })) }
}

/** A step's sorted rows go along to the stream that it reads now, which may have other columns. */
export const renamingRoutes =
  (before: StoredPlan | undefined, after: StoredPlan, renames: Renames): EditRoute =>
  (route, queue) => {
    const oldId = streamOfRoute(queue, route.streamId)
    const id = newName(renames.streams, oldId)
    const [kind, stepId] = queue.split("/")
    const streamId = kind === "sorted" ? newInput(renames, stepId, oldId) : id
    const [old, names] = [streamIn(before, oldId), columnsRenamed(renames, "stream", id)]
    const now =
      old && (streamId !== id ? streamIn(after, streamId) : names.size > 0 ? renamedColumns(old, names) : undefined)
    return {
      streamId: streamId.split("/").at(-1),
      readers: route.readers.map((stageId) => newStageId(renames, stageId)),
      rows: now && { from: schemaOf(old!), to: schemaOf(now), names },
    }
  }

/** Timers and the logs of sinks move at once, which can be repeated. All the rest goes into the draft. */
export const renameRecords = Effect.fnUntraced(function* (
  shard: CheckpointStore,
  draft: CommitDraft,
  renames: Renames,
  editRoute: EditRoute,
): Effect.fn.Return<void, StoreError> {
  const touchesRoutes =
    renames.steps.length + renames.streams.length + renames.inputs.length + renames.columns.length > 0
  const names = dataMarks(shard).map((name) => [name, newMarkName(renames, name)] as const)
  // A mark that an earlier plan has left under a new name makes way.
  const replaced = names.flatMap(([from, to]) => (from === to ? [] : to))
  for (const [from, to] of names.filter(([name]) => !replaced.includes(name))) {
    if (isEventQueue(from)) {
      yield* rewriteQueue(shard, draft, [from, to], editRoute)
      continue
    }
    const isSorted = from.startsWith("sorted/")
    for (const [index, queue] of queuesOf(from).entries()) {
      if (from !== to || (isSorted && touchesRoutes)) {
        yield* moveTimers(shard, queue, queuesOf(to)[index], isSorted ? editingSorted(from, editRoute) : undefined)
      }
    }
    if (from !== to && from.startsWith("sink/")) {
      // A kill while the old log is deleted leaves fewer pages to copy again, and the new one has them all by then.
      yield* Effect.andThen(copyLog(shard, from, shard, to), deleteLog(shard, from))
    }
    const value = yield* decoding(from, () => renamedMark(shard, renames, from))
    draft.marks.set(from, undefined).set(to, value)
  }
  // The next run finds a list's last serial number in its table.
  for (const [path] of renames.tables) draft.marks.set(recordNames.serial(path), undefined)
})
