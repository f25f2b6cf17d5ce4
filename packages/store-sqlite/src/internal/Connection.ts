// The only module that touches libsql.
import Database from "libsql"
import { extendedCode, failure, primaryCode, SQLITE_IOERR, SQLITE_IOERR_WRITE } from "./failures.ts"

/**
 * A number binds as REAL, and a bigint as INTEGER. NaN would become NULL, a string that is not well formed would be
 * changed, and a boolean can abort the process.
 */
export type Parameter = null | number | bigint | string | Uint8Array

/** Short, since it blocks the thread. `attempt` does the long wait. */
const BUSY_MILLISECONDS = 20

const ATTACHED = "store"

/**
 * libsql cannot finalize a statement, and `close` leaves the file open until all of them are collected. A file that is
 * attached to an empty database can be let go at once.
 */
const attach = (file: string): Database.Database | undefined => {
  const database = new Database(":memory:", { timeout: BUSY_MILLISECONDS })
  try {
    database.prepare(`ATTACH ? AS ${ATTACHED}`).run([file])
    return database
  } catch (error) {
    database.close()
    // A file with a view or trigger that says `main.` can only be opened as the main database.
    if (String(error).includes("cannot reference objects in database")) return undefined
    throw error
  }
}

export class Connection {
  /** The name under which SQL finds the file. */
  readonly schema: string
  #database: Database.Database | undefined
  readonly #statements = new Map<string, Database.Statement>()
  #writesAhead = false

  /** `file` must be absolute, or libsql may take it for a URL. */
  constructor(file: string) {
    const attached = attach(file)
    this.schema = attached === undefined ? "main" : ATTACHED
    this.#database = attached ?? new Database(file, { timeout: BUSY_MILLISECONDS })
  }

  exec(sql: string): void {
    this.#opened().exec(sql)
  }

  run(sql: string, parameters: ReadonlyArray<Parameter>): void {
    this.#statement(sql).run(parameters)
  }

  /** Integers come as bigints. Never select stored text: it is cut at NUL, and bad UTF-8 aborts the process. */
  rows(sql: string, parameters: ReadonlyArray<Parameter> = []): Array<Array<Parameter>> {
    // Not `get`, which keeps its old parameters after an error.
    return this.#statement(sql).all(parameters) as Array<Array<Parameter>>
  }

  pragma(name: string): Parameter {
    // Some pragmas are worked out when they are prepared, so none is cached.
    const rows = this.#opened().prepare(`PRAGMA ${this.schema}.${name}`).raw().all([]) as Array<Array<Parameter>>
    return rows[0][0]
  }

  /** Changes when another connection commits. */
  dataVersion(): number {
    return this.pragma("data_version") as number
  }

  /** Runs `body` on one snapshot, without a write lock. */
  reading<A>(body: () => A): A {
    return this.#transaction(`BEGIN; PRAGMA ${this.schema}.schema_version`, body, () => this.exec("COMMIT"))
  }

  writing<A>(body: () => A): A {
    // Changing the journal takes a write lock, so it waits for the first write.
    if (!this.#writesAhead) this.#startWritingAhead()
    return this.#transaction("BEGIN IMMEDIATE", body, () => {
      try {
        this.exec("COMMIT")
      } catch (error) {
        if (primaryCode(error) !== SQLITE_IOERR || extendedCode(error) === SQLITE_IOERR_WRITE) throw error
        throw failure("UnknownOutcome", "the disk failed or is full, and the commit may or may not be on it", error)
      }
    })
  }

  close(): void {
    const database = this.#database
    if (database === undefined) return
    this.#database = undefined
    this.#statements.clear()
    try {
      if (this.schema === ATTACHED) database.exec(`DETACH ${ATTACHED}`)
    } finally {
      database.close()
    }
  }

  #startWritingAhead(): void {
    this.exec(`PRAGMA ${this.schema}.journal_mode = WAL`)
    this.#writesAhead = this.pragma("journal_mode") === "wal"
    if (!this.#writesAhead) throw failure("Failed", "SQLite cannot keep a write-ahead log here. Use a local disk")
  }

  /** `begin` takes the locks, since a prepared statement that found the file busy would stay open. */
  #transaction<A>(begin: string, body: () => A, commit: () => void): A {
    try {
      this.exec(begin)
      const result = body()
      commit()
      return result
    } catch (error) {
      // After some errors, such as a full disk, SQLite has rolled back already.
      if (this.#database?.inTransaction) this.exec("ROLLBACK")
      throw error
    }
  }

  #statement(sql: string): Database.Statement {
    let statement = this.#statements.get(sql)
    if (statement === undefined) {
      statement = this.#opened().prepare(sql).safeIntegers(true)
      if (statement.reader) statement.raw(true)
      this.#statements.set(sql, statement)
    }
    return statement
  }

  #opened(): Database.Database {
    if (this.#database === undefined) throw failure("Failed", "it is closed")
    return this.#database
  }
}
