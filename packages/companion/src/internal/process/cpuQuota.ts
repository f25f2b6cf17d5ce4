// How many processes to run when the config leaves it open.
import { readFileSync } from "node:fs"
import { join } from "node:path"

const MAX_AUTOMATIC = 16

const read = (...path: Array<string>): string => {
  try {
    return readFileSync(join(...path), "utf8").trim()
  } catch {
    return ""
  }
}

/** Lists a cgroup and its ancestors, since the limits of each apply. */
const lineage = (group: string): Array<string> => {
  const names = group.split("/").filter((name) => name !== "")
  return ["", ...names.map((_, index) => join(...names.slice(0, index + 1)))]
}

/** In cores. Without a limit, it is negative or not a number. */
const quotaIn = (folder: string): number => {
  const unified = read(folder, "cpu.max")
  const [quota, period] =
    unified === "" ? [read(folder, "cpu.cfs_quota_us"), read(folder, "cpu.cfs_period_us")] : unified.split(" ")
  return Number(quota) / Number(period)
}

/** The CPU quota rounded up. Without one it is 1: a job must not take all the cores of a shared host. */
export const automaticProcessCount = (root = "/"): number => {
  const quotas = read(root, "proc/self/cgroup")
    .split("\n")
    .flatMap((line) => {
      const [, controllers = "", group = ""] = /^\d+:([^:]*):(.*)$/.exec(line) ?? []
      const mounts = controllers === "" ? [""] : controllers.split(",").includes("cpu") ? [controllers, "cpu"] : []
      return mounts.flatMap((mount) => lineage(group).map((each) => quotaIn(join(root, "sys/fs/cgroup", mount, each))))
    })
    .filter((quota) => quota > 0 && quota < Infinity)
  return quotas.length === 0 ? 1 : Math.min(MAX_AUTOMATIC, Math.ceil(Math.min(...quotas)))
}
