// File system calls, with errors that people can act on. They are synchronous: a block takes less time to read than
// a trip through the thread pool.
import { Buffer } from "node:buffer"
import * as Fs from "node:fs"
import { getSystemErrorMap } from "node:util"
import { crc32 } from "node:zlib"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"

/** Becomes an `InputError` or an `OutputError`. */
export class FileProblem extends Error {}

/** A row that could have been set aside. */
export class BadRowProblem extends FileProblem {}

export const fail = (message: string): never => {
  throw new FileProblem(message)
}

/** Names the file in an error of the file system, and gives any other error as it is. */
export const withFileName = (verb: "read" | "write", name: string, error: unknown): unknown => {
  const { errno, code } = error as NodeJS.ErrnoException
  const reason = errno === undefined ? undefined : (getSystemErrorMap().get(errno)?.[1] ?? code)
  return reason === undefined ? error : new FileProblem(`Cannot ${verb} ${name}: ${reason}`, { cause: error })
}

/** Runs calls to the file system, and names the file if one fails. */
export const onFile = <A>(verb: "read" | "write", name: string, run: () => A): A => {
  try {
    return run()
  } catch (error) {
    throw withFileName(verb, name, error)
  }
}

export const statIfThere = (path: string): Fs.BigIntStats | undefined => {
  try {
    return Fs.statSync(path, { bigint: true, throwIfNoEntry: false })
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined
    throw error
  }
}

export const isSameFile = (left: Fs.BigIntStats, right: Fs.BigIntStats): boolean =>
  left.dev === right.dev && left.ino === right.ino

/** Checked before opening, since opening a pipe would wait for its other end. */
export const requireRegular = (name: string, stats: Fs.BigIntStats): void => {
  if (stats.isDirectory()) fail(`${name} is a folder, not a file`)
  if (!stats.isFile()) fail(`${name} is a pipe or a device, where a run cannot resume. Use a regular file`)
}

/** Gives fewer bytes than `length` only at the end of the file. */
export const readAt = (fd: number, offset: number, length: number): Buffer => {
  const bytes = Buffer.allocUnsafe(length)
  let size = 0
  while (size < length) {
    const count = Fs.readSync(fd, bytes, size, length - size, offset + size)
    if (count === 0) break
    size += count
  }
  return bytes.subarray(0, size)
}

/** Goes on from the CRC-32 of the bytes before. zlib would start again from 0 on an empty buffer. */
export const checksum = (bytes: Uint8Array, before = 0): number => (bytes.length === 0 ? before : crc32(bytes, before))

/** The last `length` bytes of `before` followed by `bytes`, as a copy. */
export const lastBytes = (before: Buffer, bytes: Uint8Array, length: number): Buffer =>
  Buffer.concat([before, bytes.subarray(-length)]).subarray(-length)

/** Opens files, and closes them all with the scope. */
export const descriptors: Effect.Effect<OpenFile, never, Scope.Scope> = Effect.map(
  Effect.acquireRelease(
    Effect.sync((): Array<number> => []),
    (open) => Effect.sync(() => open.splice(0).forEach((fd) => Fs.closeSync(fd))),
  ),
  (open): OpenFile =>
    (path, flags) => {
      const fd = Fs.openSync(path, flags)
      open.push(fd)
      return fd
    },
)

export type OpenFile = (path: string, flags: number) => number

/** Holds what synchronous code has to say, until an effect can log it. */
export class LogBuffer {
  private held: Array<Effect.Effect<void>> = []

  info(message: string): void {
    this.held.push(Effect.logInfo(message))
  }

  warn(message: string): void {
    this.held.push(Effect.logWarning(message))
  }

  /** Writes the messages, and then runs `next`. */
  before<A, E>(next: Effect.Effect<A, E>): Effect.Effect<A, E> {
    return this.held.length === 0 ? next : Effect.andThen(Effect.all(this.held.splice(0)), next)
  }
}

type ErrorClass<E> = new (fields: { readonly message: string; readonly cause?: unknown }) => E

/** Fails for a `FileProblem`. Anything else is a defect. */
export const failWith = <E>(Failure: ErrorClass<E>, error: unknown): Effect.Effect<never, E> =>
  error instanceof FileProblem
    ? Effect.fail(
        new Failure({
          message: error.message,
          ...(error instanceof BadRowProblem && { isBadRow: true }),
          ...(error.cause !== undefined && { cause: error.cause }),
        }),
      )
    : Effect.die(error)

export const attempt = <A, E>(Failure: ErrorClass<E>, logs: LogBuffer, run: () => A): Effect.Effect<A, E> =>
  Effect.suspend(() => {
    try {
      return logs.before(Effect.succeed(run()))
    } catch (error) {
      return logs.before(failWith(Failure, error))
    }
  })
