/**
 * How a pipeline stands, and why its timers have not fired. `read` asks a store, from any process. For a run in this
 * process, give `Engine.run` the option `onStatus`. Names come from users' data, so escape them for where they are shown.
 */
import type { Computation, Count, Hold, Partition, Shard, State } from "./internal/status/model.ts"
import type { Status, Stream, Table, Timers } from "./internal/status/model.ts"
import * as Sentences from "./internal/status/sentences.ts"

export type { Computation, Count, Hold, Partition, Shard, State, Status, Stream, Table, Timers }

/** Says in a few sentences what waits in one of `status.timers`, and what holds it. */
export const explainTimers: (status: Status, timers: Timers) => string = Sentences.explainTimers

/** Words that go on from "held by". */
export const describeHold: (hold: Hold) => string = Sentences.describeHold
