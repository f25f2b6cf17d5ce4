// Writes rows with one statement for each kind of change.
import { Cell } from "@weir/core"
import { RowRules, type Store } from "@weir/runtime"
import * as Effect from "effect/Effect"
import type { Session, Statement } from "./Database.ts"
import { aboutTable, type Failure, sqlState, UNIQUE_VIOLATION } from "./failures.ts"
import { type Locked, lockRows } from "./lookup.ts"
import { byNulls, sameKey, unchanged } from "./matching.ts"
import { BY_INDEX, quote, statement, type Vector } from "./sql.ts"
import type { Column, Table } from "./Table.ts"

/** A statement, and how many rows it must affect if that is known. */
export interface Step extends Statement {
  readonly rowCount?: number | undefined
}

type Write = Store.RowWrite & { readonly before?: Cell.Row | null }

export const asExpected = (steps: ReadonlyArray<Step>, results: ReadonlyArray<{ rowCount: number }>): boolean =>
  steps.every(({ rowCount }, index) => rowCount === undefined || rowCount === results[index].rowCount)

const checkWrites = (table: Table, rows: ReadonlyArray<Write>): void => {
  const { rules, values, index } = table
  if (!table.isWritable) {
    throw rules.invalid(
      `${table.sql} can only be read. To be written, it must be a table with a unique index on the key`,
    )
  }
  for (const row of rows) {
    rules.checkWrite(row)
    if (row.before && row.before.length !== values.length) {
      throw rules.invalid(
        `expected ${values.length} value cells, got ${row.before.length}. If it was migrated, run again`,
      )
    }
    if (row.values !== null && !index!.coversNulls && row.key.includes(null)) {
      throw rules.invalid(
        `the key ${rules.formatKey(row.key)} has a null, which needs an index with NULLS NOT DISTINCT`,
      )
    }
  }
}

const nameOf = ({ schema }: Column): string => quote(schema.name)

const keyVectors = (table: Table, rows: Array<Write>): Array<Vector> =>
  table.vectors("k", table.keys, rows, ({ key }) => key)

const valueVectors = (table: Table, rows: Array<Write>): Array<Vector> =>
  table.vectors("v", table.values, rows, ({ values }) => values)

const insert = (table: Table, rows: Array<Write>): Step => ({
  ...statement(
    (parameters) => `INSERT INTO ${table.sql} (${[...table.keys, ...table.values].map(nameOf).join(", ")})
      ${parameters.rows([...keyVectors(table, rows), ...valueVectors(table, rows)])}`,
  ),
  rowCount: rows.length,
})

/** `rows` are all updates or all deletes, of rows that exist. */
const change = (table: Table, rows: Array<Write>, compares: boolean): Step => {
  const deletes = rows[0].values === null
  const vectors = [
    ...keyVectors(table, rows),
    ...(deletes ? [] : valueVectors(table, rows)),
    ...(compares ? table.vectors("b", table.values, rows, ({ before }) => before ?? null) : []),
  ]
  const assignments = table.values.map((column) => `${nameOf(column)} = u.v${column.index}`).join(", ")
  const head = deletes ? `DELETE FROM ${table.sql} AS t USING` : `UPDATE ${table.sql} AS t SET ${assignments} FROM`
  const condition = `${sameKey(table, rows[0].key, { probing: true })} AND ${compares ? unchanged(table) : "true"}`
  return {
    ...statement((parameters) => `${head} (${parameters.rows(vectors)}) AS u WHERE ${condition}`),
    rowCount: rows.length,
  }
}

const stepsOf = (
  table: Table,
  rows: ReadonlyArray<Write>,
  exists: (row: Write, place: number) => boolean,
  compares: boolean,
): Array<Step> => {
  const [deletes, updates, inserts]: Array<Array<Write>> = [[], [], []]
  rows.forEach((row, place) => {
    if (!exists(row, place)) {
      if (row.values !== null) inserts.push(row)
    } else if (row.values === null) deletes.push(row)
    else if (row.values.length > 0) updates.push(row)
  })
  const changes = [...byNulls(deletes), ...byNulls(updates)].map((group) => change(table, group, compares))
  return inserts.length === 0 ? changes : [...changes, insert(table, inserts)]
}

const sawRow = ({ before }: Write): boolean => !Cell.isAllNull(before ?? [])

/**
 * Steps that read nothing first. If a row is not as `before` says, one of them fails or affects too few rows. There are
 * none for the deletion of a row that was not seen, which only a read can check.
 */
export const trustingSteps = (table: Table, changes: ReadonlyArray<Store.RowChange>): Array<Step> | undefined => {
  checkWrites(table, changes)
  return changes.some((row) => row.values === null && !sawRow(row)) ? undefined : stepsOf(table, changes, sawRow, true)
}

const MOST_RACES = 3

/** Locks and reads the rows, lets `check` look at each, and writes them. No key may occur twice. */
const writeLocked = <Row extends Write>(
  session: Session,
  table: Table,
  rows: ReadonlyArray<Row>,
  check: (row: Row, stored: Locked | null) => void,
): Effect.Effect<void, Failure> => {
  const attempt = Effect.gen(function* () {
    yield* session.batch([BY_INDEX, { sql: "SAVEPOINT locked" }])
    const stored = yield* lockRows(session, table, rows)
    rows.forEach((row, place) => check(row, stored[place]))
    const steps = stepsOf(table, rows, (_, place) => stored[place] !== null, false)
    if (asExpected(steps, yield* session.batch(steps))) return
    return yield* table.rules.invalid(`a trigger, a rule or a policy of ${table.sql} kept rows from being written`)
  })
  // A row that does not exist cannot be locked, so someone may insert it meanwhile. The next attempt sees it.
  const lostRace = (error: Failure): boolean => sqlState(error) === UNIQUE_VIOLATION
  const undone = Effect.tapError(attempt, (error) =>
    lostRace(error) ? session.batch([{ sql: "ROLLBACK TO locked" }]) : Effect.void,
  )
  return aboutTable(table.entry.path, Effect.retry(undone, { while: lostRace, times: MOST_RACES }))
}

/** Fails with a `Conflict` that names the first row which is not as its `before` says. */
export const writeChecked = (
  session: Session,
  table: Table,
  changes: ReadonlyArray<Store.RowChange>,
): Effect.Effect<void, Failure> => {
  checkWrites(table, changes)
  return writeLocked(session, table, changes, (row, stored) => {
    if (!stored?.isUnchanged) table.rules.checkUnchanged(row, stored && stored.values())
  })
}

/** Of several writes to a key, the last stays. */
export const overwrite = (
  session: Session,
  table: Table,
  rows: ReadonlyArray<Store.RowWrite>,
): Effect.Effect<void, Failure> => {
  const writes = rows.map(({ key, values }) => ({ key, values }))
  checkWrites(table, writes)
  return writeLocked(
    session,
    table,
    [...new Map(writes.map((row) => [RowRules.idOf(row.key), row])).values()],
    () => {},
  )
}
