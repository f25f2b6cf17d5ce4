import { Connection } from "./Connection.ts"
import { areHeld, findLocks, isInPlace, type Locks, type OpenFile } from "./locks.ts"

/** By the identity of the file. SQLite shares a file's locks among all connections of a process. */
const watches = new Map<string | undefined, LockWatch>()

/**
 * Watches the process's locks on one file. SQLite takes lost locks again only once every connection has closed, so a
 * loss is announced to all users of the file.
 */
export class LockWatch {
  readonly locks: Locks
  isLost = false
  /**
   * The last connection to close copies its log into the file and deletes the log, unless it is read-only. After a loss
   * that could overwrite or delete the commits of others, so this read-only one then closes last.
   */
  readonly #lastToClose: Connection
  readonly #users = new Set<() => void>()

  private constructor(locks: Locks) {
    this.locks = locks
    const connection = (this.#lastToClose = new Connection(locks.database.path, { readOnly: true }))
    try {
      connection.reading(() => {})
    } catch (error) {
      connection.close()
      throw error
    }
  }

  /** Whether a connection that has lost its locks is still open. A new one would have none either. */
  static isLost({ identity }: OpenFile): boolean {
    return watches.get(identity)?.check() === false
  }

  /** For a file that the caller has open. Gives `undefined` as long as that has no write-ahead log. */
  static join({ path, identity }: OpenFile, onLoss: () => void): LockWatch | undefined {
    let watch = watches.get(identity)
    if (watch === undefined) {
      const locks = findLocks(path)
      if (locks === undefined) return undefined
      watches.set(identity, (watch = new LockWatch(locks)))
    }
    watch.#users.add(onLoss)
    return watch
  }

  /** Gives whether the locks are still held. */
  check(): boolean {
    if (!this.isLost && !areHeld(this.locks)) this.declareLost()
    return !this.isLost
  }

  /** A quicker check, which is enough for a read: that sees stale rows only once the log is gone. */
  checkLog(): boolean {
    return !this.isLost && (isInPlace(this.locks.log) || this.check())
  }

  declareLost(): void {
    this.isLost = true
    for (const onLoss of this.#users) onLoss()
  }

  /** Closes a user's connection. */
  leave(onLoss: () => void, connection: Connection): void {
    this.#users.delete(onLoss)
    if (this.#users.size > 0) return connection.close()
    watches.delete(this.locks.database.identity)
    const inOrder = this.check() ? [this.#lastToClose, connection] : [connection, this.#lastToClose]
    for (const each of inOrder) each.close()
  }
}
