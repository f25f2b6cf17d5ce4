import type { Yson } from "@weir/yson"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as SchemaGetter from "effect/SchemaGetter"
import * as SchemaIssue from "effect/SchemaIssue"
import { AnyYson, makeNotes, type Shape } from "./shape.ts"

/** The strict form: decoding fails with every invalid value. */
export const toSchema = <A>(shape: Shape<A>): Schema.Codec<A, Yson.Value> =>
  AnyYson.pipe(
    Schema.decodeTo(shape.type, {
      decode: SchemaGetter.transformEffect((value: Yson.Value) => {
        const notes = makeNotes()
        const result = shape.read(value, [], notes)
        const [first, ...rest] = notes.findings
          .filter(({ kind }) => kind === "invalid")
          .map(({ path, message }) => new SchemaIssue.Pointer(path, new SchemaIssue.InvalidValue({ message })))
        return first === undefined
          ? Effect.succeed(result)
          : Effect.fail(new SchemaIssue.Composite(shape.type.ast, [first, ...rest]))
      }),
      encode: SchemaGetter.transform(shape.write),
    }),
  )
