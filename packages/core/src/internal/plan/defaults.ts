// What a plan has where the code says nothing. The sizes and times are those of a Flow config that says nothing.
import type * as Plan from "../../unstable/Plan.ts"

const MEBI = 1024 ** 2

export const PLAN_DEFAULTS: Pick<Plan.Plan, "cacheBytes" | "commitMillis" | "pollMillis"> = {
  cacheBytes: 100 * MEBI,
  commitMillis: 1000,
  pollMillis: 250,
}

export const STEP_DEFAULTS: Omit<Plan.Step<never>, "id" | "key" | "inputs" | "outputs" | "dependencies"> = {
  code: undefined,
  source: undefined,
  eventTime: undefined,
  capsEventTime: false,
  keepsSystemTime: false,
  tables: [],
  timers: [],
  visitors: [],
  resourceIds: [],
  parameters: new Map(),
  dynamicParameters: new Map(),
  batchRows: 1000,
  batchBytes: 10 * MEBI,
  timersInMemory: 250_000,
}

export const VISITOR_ROWS_PER_SCAN = 5000
