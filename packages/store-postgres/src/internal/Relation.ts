// What PostgreSQL's own catalog says of a table or a view.
import * as Effect from "effect/Effect"
import type { Session } from "./Session.ts"
import type { Failure } from "./failures.ts"
import type { TableName } from "./names.ts"

export interface Attribute {
  readonly name: string
  /** Without a length or a precision. For a domain, the type under it. */
  readonly type: string
  /** The same with them, such as `numeric(10,2)`. */
  readonly fullType: string
  readonly notNull: boolean
  /** Whether its collation, such as one that ignores case, takes different strings for equal. */
  readonly comparesLoosely: boolean
  /** `expression` for a generated column, and `identity` for one that is `GENERATED ALWAYS AS IDENTITY`. */
  readonly generated: "expression" | "identity" | null
}

export interface UniqueIndex {
  readonly columns: ReadonlyArray<string>
  readonly coversNulls: boolean
}

export interface Relation {
  /** False for a view, a materialized view and a foreign table. */
  readonly isTable: boolean
  readonly attributes: ReadonlyArray<Attribute>
  readonly uniqueIndexes: ReadonlyArray<UniqueIndex>
}

/** The condition under which the class `c` is the table or view with this name. */
export const isNamed = (schema: string, table: string): string =>
  `c.relname = ${table} AND c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = ${schema})
    AND c.relkind IN ('r', 'p', 'v', 'm', 'f')`

const DESCRIBE = `SELECT json_build_object(
  'isTable', c.relkind IN ('r', 'p'),
  'attributes', ARRAY(
    SELECT json_build_object('name', a.attname, 'notNull', a.attnotnull,
      'type', format_type(CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.oid END, NULL),
      'fullType', CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod) ELSE format_type(t.oid, a.atttypmod) END,
      'comparesLoosely', EXISTS (SELECT FROM pg_collation WHERE oid = a.attcollation AND NOT collisdeterministic),
      'generated', CASE WHEN a.attgenerated <> '' THEN 'expression' WHEN a.attidentity = 'a' THEN 'identity' END)
    FROM pg_attribute AS a JOIN pg_type AS t ON t.oid = a.atttypid
    WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum),
  'uniqueIndexes', ARRAY(
    SELECT json_build_object('coversNulls', i.indnullsnotdistinct, 'columns', ARRAY(
      SELECT a.attname FROM generate_series(0, i.indnkeyatts - 1) AS place
      JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum = i.indkey[place] ORDER BY place))
    FROM pg_index AS i
    WHERE i.indrelid = c.oid AND i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL)
  )::text FROM pg_class AS c WHERE ${isNamed("$1::name", "$2::name")}`

export const findRelation = (
  session: Pick<Session, "rows">,
  { schema, table }: TableName,
): Effect.Effect<Relation | undefined, Failure> =>
  Effect.map(session.rows({ sql: DESCRIBE, params: [schema, table] }), ([row]) => row && JSON.parse(row[0] as string))
