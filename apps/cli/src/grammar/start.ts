import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import { argument, lazily, positive } from "./parts.ts"

export const init = Command.make(
  "init",
  { dir: argument("DIR", "The folder to write to, which is made if it is missing") },
  lazily(async () => (await import("../commands/init.ts")).init),
).pipe(Command.withDescription("Write a small project: a pipeline, its config, sample input and a test"))

export const demo = Command.make(
  "demo",
  { events: positive("events", "How many events to generate").pipe(Flag.withDefault(400_000)) },
  lazily(async () => (await import("../commands/demo.ts")).demo),
).pipe(Command.withDescription("Run the wait-click join on generated traffic, in ./weir-demo"))
