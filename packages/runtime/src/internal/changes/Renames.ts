// Works out all that follows from one new name. A step's name is part of the names of its tables, its timers and the
// streams around it, so each stored name that the code has lost is tried with the new name in place of the old.
import * as Schema from "effect/Schema"
import { mainTableOf } from "./aggregateValues.ts"
import type { Holdings } from "./Holdings.ts"
import {
  type Columns,
  NO_PLAN,
  schemaOf,
  stepIn,
  type StoredPlan,
  type StoredStep,
  streamIn,
  tableIn,
  tablesIn,
} from "./StoredPlan.ts"
import { namesIn, type NewNames } from "./types.ts"

export const Pairs = Schema.Array(Schema.Tuple([Schema.String, Schema.String]))
export type Pairs = typeof Pairs.Type

/** Old names with their new ones. Sources, inputs and timer streams go by `STEP/ID`, as does a source's stream. */
export const Renames = Schema.Struct({
  steps: Pairs,
  sources: Pairs,
  timers: Pairs,
  streams: Pairs,
  /** A step that reads another stream takes along the rows that wait in it for their watermark. */
  inputs: Pairs,
  tables: Pairs,
  /** By the new name of each table, stream or step whose columns or key are concerned. */
  columns: Schema.Array(
    Schema.Struct({ kind: Schema.Literals(["table", "stream", "key"]), of: Schema.String, pairs: Pairs }),
  ),
})
export type Renames = typeof Renames.Type

export type NameKind = Exclude<keyof Renames, "columns">

export type Names = Record<NameKind, Array<string>>

export const NAME_KINDS: ReadonlyArray<NameKind> = ["streams", "steps", "sources", "timers", "inputs", "tables"]

export const newName = (pairs: Pairs, name: string): string => pairs.find(([old]) => old === name)?.[1] ?? name

/** For the pairs whose names are `STEP/ID`. `stepId` is the step's old id. */
export const localName = (pairs: Pairs, stepId: string, id: string): string =>
  newName(pairs, `${stepId}/${id}`).split("/")[1]

export const columnsRenamed = ({ columns }: Renames, kind: "table" | "stream" | "key", of: string): NewNames =>
  new Map(columns.find((each) => each.kind === kind && each.of === of)?.pairs)

/** An aggregate goes by the name of its column in the step's main table. */
export const aggregatesRenamed = (renames: Renames, step: StoredStep): NewNames => {
  const table = mainTableOf(step)
  const columns = table ? columnsRenamed(renames, "table", newName(renames.tables, table.path)) : []
  return new Map([...columns].filter(([from]) => Object.hasOwn(step.definition!.aggregates!, from)))
}

/** Each text that has `to` in place of one or more of the whole words `from`. */
export const substitutions = (text: string, from: string, to: string): Array<string> => {
  const isLetter = (character: string | undefined): boolean => /[\p{L}\p{N}]/u.test(character ?? "")
  const [first, ...others] = text.split(from)
  let [found, before] = [[first], first]
  for (const after of others) {
    const isWord = !isLetter(before.at(-1)) && !isLetter(after[0])
    found = found.flatMap((start) => (isWord ? [start + to + after, start + from + after] : [start + from + after]))
    before = from + after
  }
  return found.slice(0, -1)
}

export const namesOf = (plan: StoredPlan | undefined): Names => {
  const { steps = [], streams = [] } = plan ?? {}
  const within = (kind: "sources" | "timers"): Array<string> =>
    steps.flatMap((step) => step[kind].map(({ id }) => `${step.id}/${id}`))
  return {
    steps: steps.map(({ id }) => id),
    sources: within("sources"),
    timers: within("timers"),
    streams: streams.map(({ id }) => id),
    inputs: steps.flatMap(({ id, inputs }) => inputs.map((streamId) => `${id}/${streamId}`)),
    tables: tablesIn(plan).map(({ path }) => path),
  }
}

/** The records tell most names too, which matters where no plan is stored. `tables` then stands in for its tables. */
export const storedNames = (holdings: Holdings, tables: ReadonlyArray<string> = []): Names => {
  const { plan, timerStreams } = holdings
  const planned = namesOf(plan)
  const sources = holdings.namesUnder("source/")
  const steps = [...sources, ...timerStreams, ...holdings.namesUnder("watermarks/")].map((name) => name.split("/")[0])
  const sinks = holdings.namesUnder("sink/").map((id) => id.split(/[/#]/)[0])
  const merged = (...lists: Array<ReadonlyArray<string>>): Array<string> => [...new Set(lists.flat())]
  return {
    steps: merged(planned.steps, plan ? sources.map((name) => name.split("/")[0]) : steps),
    sources: merged(planned.sources, sources),
    timers: merged(planned.timers, plan ? [] : timerStreams),
    streams: merged(planned.streams, plan ? [] : sinks),
    inputs: planned.inputs,
    tables: plan ? planned.tables : [...tables],
  }
}

export interface RenameRequest {
  readonly from: string
  readonly to: string
}

const pairsFor = (before: Iterable<string>, after: ReadonlyArray<string>, { from, to }: RenameRequest): Pairs => {
  const old = [...before]
  const free = new Set(after.filter((name) => !old.includes(name)))
  return old
    .filter((name) => !after.includes(name))
    .flatMap((name) => {
      // The pipeline's name is escaped in the paths of its internal tables.
      const tries = [
        ...substitutions(name, from, to),
        ...substitutions(name, encodeURIComponent(from), encodeURIComponent(to)),
      ]
      const match = tries.find((each) => free.delete(each))
      return match === undefined ? [] : [[name, match] as const]
    })
}

const columnRenames = (
  before: StoredPlan,
  after: StoredPlan,
  names: Omit<Renames, "columns">,
  request: RenameRequest,
): Renames["columns"] => {
  const between = (
    kind: Renames["columns"][number]["kind"],
    of: string,
    old: Columns | undefined,
    now: Columns | undefined,
  ): Renames["columns"] => {
    const [stored, wanted] = [old, now].map((columns) => [...namesIn(schemaOf(columns ?? []).columns)])
    const pairs = pairsFor(stored, wanted, request)
    return pairs.length === 0 ? [] : [{ kind, of, pairs }]
  }
  const ofStreams = before.streams.flatMap(({ id, columns }) => {
    const now = newName(names.streams, id)
    return between("stream", now, columns, streamIn(after, now))
  })
  const ofSteps = before.steps.flatMap(({ id, key, tables }) => {
    const step = stepIn(after, newName(names.steps, id))
    const ofTables = tables.flatMap(({ path, values = [] }) => {
      const now = newName(names.tables, path)
      const table = tableIn(after, now)
      return table
        ? between("table", now, [...key, ...values], [...(step?.key ?? []), ...(table.values ?? values)])
        : []
    })
    return [...(step ? between("key", step.id, key, step.key) : []), ...ofTables]
  })
  const ofSinks = before.sinks.flatMap(({ streamId, table }) =>
    table === undefined
      ? []
      : between("table", table, streamIn(before, streamId), streamIn(after, newName(names.streams, streamId))),
  )
  return [...ofStreams, ...ofSteps, ...ofSinks]
}

/** As `resolveRenames`, but for the columns. */
export const resolveNames = (before: Names, after: Names, request: RenameRequest): Record<NameKind, Pairs> => {
  const pairs = (kind: NameKind): Pairs => pairsFor(before[kind], after[kind], request)
  const steps = pairs("steps")
  const staysInStep = ([from, to]: Pairs[number]): boolean => newName(steps, from.split("/")[0]) === to.split("/")[0]
  const [timers, inputs] = [pairs("timers").filter(staysInStep), pairs("inputs").filter(staysInStep)]
  return { steps, timers, inputs, sources: pairs("sources"), streams: pairs("streams"), tables: pairs("tables") }
}

/** What renaming one thing renames in the store, given the plan as the code now has it. */
export const resolveRenames = (
  holdings: Holdings,
  plan: StoredPlan,
  request: RenameRequest,
  tables: ReadonlyArray<string>,
): Renames => {
  const names = resolveNames(storedNames(holdings, tables), namesOf(plan), request)
  return { ...names, columns: holdings.plan ? columnRenames(holdings.plan, plan, names, request) : [] }
}

/** Finds a table that this rename is about, but that a reset has taken out of the stored plan. */
export const keptTableRenamed = (before: StoredPlan, after: StoredPlan, request: RenameRequest): string | undefined => {
  const kept = { ...NO_PLAN, steps: before.keptSteps ?? [] }
  const names = resolveNames(namesOf(kept), namesOf(after), request)
  const ofColumns = columnRenames(kept, after, names, request).filter(({ kind }) => kind === "table")
  return [...names.tables.map(([from]) => from), ...ofColumns.map(({ of }) => of)].find(
    (path) => tableIn(before, path) === undefined,
  )
}

export const countRenames = (renames: Partial<Renames>): number => Object.values(renames).flat().length
