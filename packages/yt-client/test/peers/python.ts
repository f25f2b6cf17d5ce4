import { execFile, spawnSync } from "node:child_process"
import { join } from "node:path"
import { promisify } from "node:util"
import type { YtStandIn } from "@weir/testing/YtStandIn"
import { Effect } from "effect"
import { repository, scratchFolder } from "../../../../test-support/files.ts"

const python = join(repository, ".cache/python/bin/python")
const script = join(repository, "packages/yt-client/test/peers/official.py")

export const noPython = spawnSync(python, ["-c", "import yt.wrapper"]).status !== 0

export const TOKEN = "a-token"

/** Runs a scenario of `official.py`. It inherits no settings, so it knows no address but the stand-in's. */
export const official = (scenario: string, standIn: YtStandIn) =>
  Effect.promise(async (signal) => {
    const home = scratchFolder()
    const env = { HOME: home, YT_LOG_LEVEL: "ERROR", PYTHONDONTWRITEBYTECODE: "1" }
    const args = [script, scenario, standIn.address, TOKEN, ...standIn.dataProxies]
    return JSON.parse((await promisify(execFile)(python, args, { env, signal })).stdout)
  })
