// Runs a schema, and turns what it reports into a refusal that names the field.
import * as Schema from "effect/Schema"
import type * as SchemaAST from "effect/SchemaAST"
import * as SchemaIssue from "effect/SchemaIssue"
import * as SchemaParser from "effect/SchemaParser"
import type { StandardSchemaV1 } from "effect/StandardSchema"
import * as Cause from "effect/Cause"
import * as Exit from "effect/Exit"
import { refuse } from "../failures.ts"
import { fieldPlace } from "./storedColumns.ts"

const LONGEST_MESSAGE = 300

/** Refuses with the first issue. The first `skip` names of its path are left out. */
export const refuseIssues = ([issue]: ReadonlyArray<StandardSchemaV1.Issue>, skip = 0): never => {
  const { message = "the schema refuses the value", path = [] } = issue ?? {}
  const names = path.slice(skip).map((part) => String(typeof part === "object" ? part.key : part))
  const text = message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE)}…` : message
  return refuse(names.length === 0 ? text : `${fieldPlace(names.join("."))}: ${text}`)
}

/** A schema's own code mostly throws because of the value that it was given, so that counts as a refusal too. */
export const refuseThrown = (error: unknown): never =>
  refuse(`the schema threw: ${error instanceof Error ? error.message : String(error)}`)

const format = SchemaIssue.makeFormatterStandardSchemaV1()

export const refuseCause = (cause: Cause.Cause<SchemaIssue.Issue>, skip = 0): never => {
  const error = Cause.squash(cause)
  if (SchemaIssue.isIssue(error)) return refuseIssues(format(error).issues, skip)
  return Cause.isAsyncFiberError(error) ? refuse("the schema must not be asynchronous") : refuseThrown(error)
}

export const schemaOf = (ast: SchemaAST.AST): Schema.Codec<unknown> => Schema.make<Schema.Codec<unknown>>(ast)

interface Parsers {
  readonly decode: (encoded: unknown) => any
  readonly encode: (value: unknown) => any
}

/** Both functions throw `IllegalArgument`. */
export const parsersOf = (schema: Schema.Codec<unknown>, skip = 0): Parsers => {
  const refusing =
    (quick: (input: unknown) => unknown, explain: (input: unknown) => Exit.Exit<unknown, SchemaIssue.Issue>) =>
    (input: unknown): unknown => {
      try {
        return quick(input)
      } catch {
        const exit = explain(input)
        return Exit.isSuccess(exit) ? exit.value : refuseCause(exit.cause, skip)
      }
    }
  const options = { reportInput: true }
  return {
    decode: refusing(SchemaParser.decodeUnknownSync(schema), SchemaParser.decodeUnknownExit(schema, options)),
    encode: refusing(SchemaParser.encodeUnknownSync(schema), SchemaParser.encodeUnknownExit(schema, options)),
  }
}
