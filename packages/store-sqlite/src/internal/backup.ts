import type { StoreError } from "@weir/runtime"
import * as Effect from "effect/Effect"
import { randomUUID } from "node:crypto"
import { existsSync, statSync } from "node:fs"
import { open, rename, rm, writeFile } from "node:fs/promises"
import { dirname } from "node:path"
import { explain } from "./attempt.ts"
import { failure } from "./failures.ts"
import { checkNoLostLocks, GuardedConnection } from "./GuardedConnection.ts"
import { openStore } from "./open.ts"

const checkTarget = (target: string): void => {
  // SQLite would apply an old log or journal of that name to the backup.
  const taken = [target, `${target}-wal`, `${target}-journal`].find((path) => existsSync(path))
  if (taken !== undefined) throw failure("Failed", `${taken} exists. Remove it, or give the backup another name`)
  if (statSync(dirname(target), { throwIfNoEntry: false })?.isDirectory() !== true) {
    throw failure("Failed", `there is no folder ${dirname(target)} for the backup. Create it, or choose another path`)
  }
}

/** Makes a file's new name durable. Windows cannot open a folder. */
const syncFolder = async (folder: string): Promise<void> => {
  if (process.platform === "win32") return
  const handle = await open(folder, "r")
  await handle.sync().finally(() => handle.close())
}

const copy = async (file: string, target: string): Promise<void> => {
  checkTarget(target)
  checkNoLostLocks(file)
  const connection = openStore(file, false)
  const partial = `${target}.${randomUUID()}.partial`
  let guarded: GuardedConnection | undefined
  try {
    guarded = new GuardedConnection(file, connection, () => {})
    try {
      // No one may read the backup who may not read the store.
      await writeFile(partial, "", { flag: "wx", mode: (statSync(file).mode & 0o777) | 0o600 })
      await connection.copyTo(partial)
    } catch (error) {
      throw failure("Failed", `its backup ${target} cannot be written: ${(error as Error).message}`, error)
    }
    guarded.checkLocks()
    checkTarget(target)
    await rename(partial, target)
    await syncFolder(dirname(target))
  } finally {
    ;(guarded ?? connection).close()
    await rm(partial, { force: true })
  }
}

/** Takes absolute paths. SQLite cannot be stopped while it copies, so an interruption waits for the end. */
export const backUp = (file: string, target: string): Effect.Effect<void, StoreError> =>
  Effect.uninterruptible(Effect.tryPromise({ try: () => copy(file, target), catch: (error) => explain(file, error) }))
