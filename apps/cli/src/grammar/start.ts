import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import { lazily, positive } from "./parts.ts"

export const demo = Command.make(
  "demo",
  { events: positive("events", "How many events to generate").pipe(Flag.withDefault(400_000)) },
  lazily(async () => (await import("../commands/demo.ts")).demo),
).pipe(Command.withDescription("Run the wait-click join on generated traffic, in ./weir-demo"))
