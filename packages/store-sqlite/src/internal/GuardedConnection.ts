import type { Connection } from "./Connection.ts"
import { type Failure, failure } from "./failures.ts"
import { LockWatch } from "./LockWatch.ts"
import { identify, type Locks, type OpenFile } from "./locks.ts"
import { checkInPlace, reconnect } from "./open.ts"

export const LOCKS_LOST =
  "this process lost its locks on the file, as it does when it copies the file or opens it with another SQLite library"

const notYetReopened = (): Failure =>
  failure("Unavailable", `${LOCKS_LOST}. It can take them again once it has closed all its connections to the file`)

/** Throws if a connection that was opened now would have no locks. */
export const checkNoLostLocks = (path: string): void => {
  if (LockWatch.isLost(identify(path))) throw notYetReopened()
}

/**
 * A connection that reports a commit only if the process held its locks throughout. After a loss its transactions fail
 * as `Unavailable` until `release` is called, and the next one then opens the file again.
 */
export class GuardedConnection {
  readonly file: OpenFile
  hasReopened = false
  readonly #connection: Connection
  readonly #onLoss: () => void
  #watch: LockWatch | undefined
  #state: "open" | "released" | "closed" = "open"
  /** How many locks the system showed before the loss. */
  #locksShown = 0

  constructor(path: string, connection: Connection, onLoss: () => void) {
    this.file = identify(path)
    this.#connection = connection
    this.#onLoss = onLoss
    this.#startWatching()
  }

  get locks(): Locks | undefined {
    return this.#watch?.locks
  }

  reading<A>(body: () => A): A {
    this.#prepare()
    return this.#connection.reading(() => {
      this.#startWatching()
      return body()
    })
  }

  writing<A>(body: () => A): A {
    this.#prepare()
    const result = this.#connection.writing(() => {
      this.#startWatching()
      const made = body()
      this.checkLocks()
      return made
    })
    this.confirmCommit()
    return result
  }

  /** Throws `Unavailable` if the locks are lost. */
  checkLocks(): void {
    if (this.#watch?.check() === false) throw notYetReopened()
  }

  /** To be called after each commit, through whichever connection it went. */
  confirmCommit(): void {
    if (this.#watch?.check() !== false) return
    throw failure("UnknownOutcome", `${LOCKS_LOST}, so its last commit may or may not be in the file`)
  }

  /** Closes the connection until the next transaction. */
  release(): void {
    if (this.#state !== "open") return
    this.#state = "released"
    this.#locksShown = Math.max(this.#locksShown, this.locks?.descriptors.length ?? 0)
    if (this.#watch === undefined) this.#connection.close()
    else this.#watch.leave(this.#onLoss, this.#connection)
    this.#watch = undefined
  }

  close(): void {
    this.release()
    this.#state = "closed"
  }

  #prepare(): void {
    if (this.#state === "released") this.#reopen()
    if (this.#watch?.checkLog() === false) throw notYetReopened()
  }

  #reopen(): void {
    checkInPlace(this.file)
    checkNoLostLocks(this.file.path)
    try {
      reconnect(this.#connection)
      this.#startWatching()
    } catch (error) {
      this.#connection.close()
      throw error
    }
    this.#state = "open"
    // A connection that the program opened through the same driver keeps SQLite from taking the locks again.
    const watch = this.#watch
    if (watch !== undefined && (watch.locks.descriptors.length < this.#locksShown || !watch.locks.index.identity)) {
      watch.declareLost()
    } else this.hasReopened = true
  }

  #startWatching(): void {
    this.#watch ??= LockWatch.join(this.file, this.#onLoss)
  }
}
