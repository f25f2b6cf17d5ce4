import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import { lazily, specFile, text, toggle } from "./parts.ts"

const specCommands = () => import("../commands/spec.ts")

export const specGroup = Command.make("spec").pipe(
  Command.withDescription("Show, check or draw a pipeline or its config"),
  Command.withSubcommands([
    Command.make(
      "show",
      {
        file: specFile,
        pipeline: text("pipeline", "DIR", "Write in the stream schemas and protobuf descriptors of this code").pipe(
          Flag.optional,
        ),
        json: toggle("json", "Print JSON instead of YSON"),
        defaults: toggle("defaults", "Print JSON, with the defaults filled in"),
      },
      lazily(async () => (await specCommands()).show),
    ).pipe(Command.withDescription("Print the config as it is loaded")),
    Command.make(
      "check",
      {
        file: specFile,
        pipeline: text("pipeline", "DIR", "Check this pipeline's code against it").pipe(Flag.optional),
      },
      lazily(async () => (await specCommands()).check),
    ).pipe(Command.withDescription("List every problem; exit with 1 if any is an error")),
    Command.make(
      "graph",
      {
        file: specFile,
        pipeline: text("pipeline", "DIR", "Add the columns of streams and tables from this code").pipe(Flag.optional),
      },
      lazily(async () => (await specCommands()).graph),
    ).pipe(Command.withDescription("Print the pipeline as a Mermaid flowchart")),
  ]),
)
