import { readFileSync } from "node:fs"
import * as NodeServices from "@effect/platform-node/NodeServices"
import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import { runAndExit } from "./process/exit.ts"
import { weir } from "./grammar.ts"
import { usageLayer } from "./process/usage.ts"

const { version } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")) as { version: string }

await runAndExit(Effect.provide(Command.run(weir, { version }), [NodeServices.layer, usageLayer]))
