import { join } from "node:path"
import { inRepository } from "../paths.ts"
import { installPython, pythonOf } from "./python.ts"
import type { Companion } from "./System.ts"
import { pipelineFolder, weir, weirCommand } from "./weir.ts"

export const sdkPython: string = pythonOf("flow-python")
export const sdkHelpers: string = inRepository("packages/companion/test/interop/python")

const installSdk = (): Promise<string> =>
  installPython(sdkPython, join(sdkHelpers, "requirements.txt"), "ytsaurus-flow-companion")

export const weirCompanion: Companion = {
  name: "weir",
  settings: "For `companion`: `weir companion`, one process, with two calls in flight",
  install: async () => {
    // The load generator is built on the SDK.
    await installSdk()
    return weir.install()
  },
  serve: weirCommand("companion", pipelineFolder("click-join")),
}

export const flowPython: Companion = {
  name: "flow-python",
  settings: "A tenth of the events. The official SDK's service, one process, with two calls in flight",
  share: 0.1,
  install: installSdk,
  serve: [sdkPython, join(sdkHelpers, "join_companion.py")],
}

/** Systems that the tables name, though nothing here runs them. */
export const NOT_AVAILABLE: Readonly<Record<string, string>> = {
  "flow-go": "The official Go SDK could not be installed where this benchmark was written, so it has no Go companion",
}
