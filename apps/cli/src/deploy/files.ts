// The folder that a deployment is written to.
import {
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readSync,
  chmodSync,
  copyFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { CommandError } from "../CommandError.ts"

const attempt = <A>(what: string, run: () => A): Effect.Effect<A, CommandError> =>
  Effect.try({ try: run, catch: (cause) => new CommandError({ message: `${what}: ${(cause as Error).message}` }) })

/** Only its owner can enter it, and it is gone when the scope closes. */
export const temporaryFolder: Effect.Effect<string, CommandError, Scope.Scope> = Effect.acquireRelease(
  attempt("Cannot make a temporary folder", () => mkdtempSync(join(tmpdir(), "weir-deploy-"))),
  (folder) => Effect.sync(() => rmSync(folder, { recursive: true, force: true })),
)

/** Writes a new file and renames it, since one that exists would keep its permissions, or may be a running program. */
const replace = (path: string, create: (fresh: string) => void): Effect.Effect<void, CommandError> =>
  attempt(`Cannot write ${path}`, () => {
    const fresh = `${path}.${process.pid}`
    mkdirSync(dirname(path), { recursive: true })
    try {
      create(fresh)
      renameSync(fresh, path)
    } finally {
      rmSync(fresh, { force: true })
    }
  })

export const write = (path: string, data: string | Uint8Array, mode: number): Effect.Effect<void, CommandError> =>
  replace(path, (fresh) => writeFileSync(fresh, data, { mode, flag: "wx" }))

export const copyProgram = (from: string, path: string): Effect.Effect<void, CommandError> =>
  replace(path, (fresh) => {
    copyFileSync(from, fresh, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE)
    chmodSync(fresh, 0o755)
  })

export const isSameFile = (left: string, right: string): boolean => {
  const [one, other] = [left, right].map((path) => (existsSync(path) ? statSync(path, { bigint: true }) : undefined))
  return one !== undefined && one.dev === other?.dev && one.ino === other.ino
}

export const isLinuxProgram = (path: string): Effect.Effect<boolean, CommandError> =>
  attempt(`Cannot ship ${path}`, () => {
    const start = Buffer.alloc(4)
    const file = openSync(path, "r")
    try {
      readSync(file, start)
    } finally {
      closeSync(file)
    }
    return start.toString("latin1") === "\u007FELF"
  })
