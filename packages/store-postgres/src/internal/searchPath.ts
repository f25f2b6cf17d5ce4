// By default a role looks for tables, and creates them, in the schema of its own name before `public`. So by making the
// schema `weir`, Weir would change what plain names mean to an application whose role is `weir`.
import * as Effect from "effect/Effect"
import type { Session } from "./Session.ts"
import { type Failure, failure, tableLabel } from "./failures.ts"
import { qualified, type TableName } from "./names.ts"
import { quote } from "./sql.ts"

/** The path is the one that the role's other sessions get, which `options` in Weir's own URL does not change. */
const SURVEY = `SELECT current_database()::text,
  coalesce(
    (SELECT substr(setting, length('search_path=') + 1) FROM pg_db_role_setting, unnest(setconfig) AS setting
      WHERE starts_with(setting, 'search_path=') AND setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = session_user))
        AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
      ORDER BY setrole DESC, setdatabase DESC LIMIT 1),
    (SELECT CASE source WHEN 'client' THEN boot_val ELSE reset_val END FROM pg_settings WHERE name = 'search_path')),
  (SELECT n.nspname::text FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
    WHERE c.relname = $2::name AND pg_table_is_visible(c.oid))
  WHERE session_user = $1::name`

const OWN_SCHEMA = '"$user"'

/** Call it before the table is created, and before its schema is if that is missing. */
export const avoidShadowing = Effect.fnUntraced(function* (
  session: Session,
  path: string,
  name: TableName,
  hasSchema: boolean,
): Effect.fn.Return<void, Failure> {
  const [found] = yield* session.rows({ sql: SURVEY, params: [name.schema, name.table] })
  if (found === undefined) return
  const [database, searchPath, rival] = found as [string, string, string | null]
  const schemas: Array<string> = searchPath.match(/(?:"[^"]*")+|[^\s,]+/g) ?? []
  if (!schemas.includes(OWN_SCHEMA)) return
  // Sessions that are open keep their path, so moving the schema back does not make this safe.
  if (rival !== null) {
    const hidden = qualified({ schema: rival, table: name.table })
    const problem = `${qualified(name)} would hide ${hidden} from the role ${quote(name.schema)}. Choose another path`
    return yield* failure("Invalid", `${tableLabel(path)}: ${problem}`)
  }
  if (hasSchema || schemas.at(-1) === OWN_SCHEMA) return
  const reordered = [...schemas.filter((schema) => schema !== OWN_SCHEMA), OWN_SCHEMA].join(", ")
  yield* session.batch([
    { sql: "SELECT set_config('search_path', $1, true)", params: [reordered] },
    { sql: `ALTER ROLE SESSION_USER IN DATABASE ${quote(database)} SET search_path FROM CURRENT` },
  ])
  yield* Effect.logInfo(
    `The new schema ${quote(name.schema)} has the role's name. So that it hides no table, the role's search_path in this database is now: ${reordered}`,
  )
})
