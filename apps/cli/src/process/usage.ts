// Where the argument parser prints. Help goes to standard output only when it is asked for.
import * as CliConfig from "effect/cli/CliConfig"
import * as CliOutput from "effect/cli/CliOutput"
import * as GlobalFlag from "effect/cli/GlobalFlag"
import * as Layer from "effect/Layer"
import { say } from "../terminal.ts"

const presenter: CliOutput.Presenter = {
  present: (event) =>
    event._tag === "InvalidInvocation"
      ? say(
          [
            ...event.errors.map(
              ({ message }) => `error: ${message.replace(/\n+ *(Did you mean) this\?\s+/, ". $1: ")}`,
            ),
            `Usage: ${event.helpDoc.usage}`,
            `For more, run: ${event.commandPath.join(" ")} --help`,
          ].join("\n"),
        )
      : CliOutput.defaultPresenter.present(event),
}

export const usageLayer: Layer.Layer<never> = Layer.merge(
  CliOutput.layerPresenter(presenter),
  CliConfig.layer({ builtIns: [GlobalFlag.Help, GlobalFlag.Version, GlobalFlag.Completions, GlobalFlag.LogLevel] }),
)
