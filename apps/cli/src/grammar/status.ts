import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import { dir, lazily, positive, spec, store, toggle } from "./parts.ts"

export const status = Command.make(
  "status",
  {
    dir,
    spec,
    store,
    json: toggle("json", "Print it as JSON"),
    countLimit: positive("count-limit", "Where counts of rows and timers stop (default: 1000000)").pipe(Flag.optional),
  },
  lazily(async () => (await import("../commands/status.ts")).status),
).pipe(Command.withDescription("Show watermarks, timers and what holds them, of a running or a stopped pipeline"))
