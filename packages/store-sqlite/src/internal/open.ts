import { accessSync, constants, statSync } from "node:fs"
import { dirname } from "node:path"
import { Connection } from "./Connection.ts"
import { failure } from "./failures.ts"
import { checkVersion, createStore, hasStore } from "./format.ts"
import { isInPlace, type OpenFile } from "./locks.ts"

const CACHE_KIBIBYTES = 48 * 1024
/** For each connection, once there are two: the thread writes in key order, and its commits empty the other's cache. */
const SHARED_CACHE_KIBIBYTES = 16 * 1024
/** For a new file. Twice the usual size halves a large commit's system calls, and costs a lookup little. */
const PAGE_BYTES = 8192
const MIN_LOG_PAGES = 4096
const MAX_LOG_PAGES = 32_768

const isWritable = (file: string): boolean => {
  try {
    accessSync(file, constants.W_OK)
    return true
  } catch {
    return false
  }
}

/** SQLite's own message does not say why a path cannot be opened. */
const checkPath = (file: string, create: boolean): void => {
  const folder = dirname(file)
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() !== true) {
    throw failure("Failed", `there is no folder ${folder}. Create it, or choose another path`)
  }
  const found = statSync(file, { throwIfNoEntry: false })
  if (found === undefined && !create) throw failure("Failed", "there is no such file. Check the path")
  if (found?.isFile() === false) {
    throw failure("Failed", `it is ${found.isDirectory() ? "a folder" : "a pipe or a device"}. Give the path of a file`)
  }
  // SQLite would leave -wal and -shm files with the same permissions, which would stop the next run too.
  if (create && found !== undefined && !isWritable(file)) {
    throw failure("Failed", "it cannot be written. Check its permissions, and that its disk is not read-only")
  }
  // SQLite would take a file of one byte for an empty one, and write over it.
  if (found?.size === 1) throw failure("Format", "the file is not a SQLite database")
}

/**
 * A large commit changes most pages of a hashed table, so a log that holds several copies each page back less often.
 * After small commits it stays short, since the commit that fills it has to wait for the copying.
 */
export const fitLogTo = (connection: Connection, rowsInCommit: number): void => {
  const pages = Math.min(MAX_LOG_PAGES, Math.max(MIN_LOG_PAGES, Math.floor(rowsInCommit / 4)))
  connection.exec(`
    PRAGMA journal_size_limit = ${2 * pages * PAGE_BYTES};
    PRAGMA wal_autocheckpoint = ${pages};
  `)
}

/**
 * None of these changes a file that exists. `temp_store` is for the pages that a statement saves in case it fails
 * halfway, which would otherwise go through a file.
 */
const configure = (connection: Connection, cacheKibibytes: number): void => {
  connection.exec(`
    PRAGMA page_size = ${PAGE_BYTES};
    PRAGMA synchronous = FULL;
    PRAGMA temp_store = MEMORY;
    PRAGMA fullfsync = ON;
    PRAGMA checkpoint_fullfsync = ON;
    PRAGMA cache_size = -${cacheKibibytes};
  `)
  fitLogTo(connection, 0)
}

export const openStore = (file: string, create: boolean): Connection => {
  checkPath(file, create)
  const connection = new Connection(file)
  try {
    configure(connection, CACHE_KIBIBYTES)
    if (connection.reading(() => connection.pragma("encoding")) !== "UTF-8") {
      throw failure("Format", "the database is in UTF-16, and a store needs UTF-8. Use another file")
    }
    if (!connection.reading(() => hasStore(connection))) {
      if (!create) throw failure("Format", "the file holds no Weir store. Check the path")
      // Another process may have made it since the look above.
      connection.writing(() => hasStore(connection) || createStore(connection))
    }
    connection.reading(() => checkVersion(connection))
    return connection
  } catch (error) {
    connection.close()
    throw error
  }
}

export const checkInPlace = (file: OpenFile): void => {
  if (file.identity !== undefined && isInPlace(file)) return
  const advice = "Its last commits may be in the -wal file, which must stay beside it, under the same name"
  throw failure("Failed", `the file was moved or deleted while the store had it open. ${advice}`)
}

/** Opens the store's own connection again. */
export const reconnect = (connection: Connection): void => {
  connection.reopen()
  configure(connection, CACHE_KIBIBYTES)
  connection.reading(() => checkVersion(connection))
}

/** The writing thread's connection. */
export const reopenStore = (file: OpenFile): Connection => {
  checkInPlace(file)
  const connection = new Connection(file.path)
  configure(connection, SHARED_CACHE_KIBIBYTES)
  return connection
}

/** Makes room for the writing thread. */
export const shareCache = (connection: Connection): void =>
  connection.exec(`PRAGMA cache_size = -${SHARED_CACHE_KIBIBYTES}`)
