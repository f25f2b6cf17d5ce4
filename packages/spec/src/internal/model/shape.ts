// A decoder stops at a bad value, or at best returns only errors. A config must also yield a model, so that the rules
// can look at the rest of it. A shape therefore pairs the Schema of a value with a reader that notes a fault and goes on.
import { Names } from "@weir/core/unstable"
import { Yson } from "@weir/yson"
import * as Schema from "effect/Schema"
import type { Path } from "../paths.ts"
import { capitalize, describe, nameOf, quote } from "../wording.ts"

export interface Finding {
  /** A value is `incomplete` when it lacks a field that code or flags may yet supply. */
  readonly kind: "invalid" | "incomplete" | "unknown"
  readonly path: Path
  readonly message: string
  /** The required field that a misspelt one leaves out. */
  readonly meant?: Path
}

/** What a reader saw on its way. */
export interface Notes {
  readonly findings: Array<Finding>
  /** The values that were read as booleans, however they were spelt. */
  readonly flags: Array<{ readonly path: Path; readonly value: boolean }>
}

export const makeNotes = (): Notes => ({ findings: [], flags: [] })

export interface Shape<A> {
  readonly type: Schema.Codec<A>
  /** Stands in for a value that is absent or invalid. */
  readonly fallback: A
  /** What to note when the field is absent. */
  readonly absence?: "invalid" | "incomplete" | undefined
  /** Another name for the field. */
  readonly alias?: string
  read(value: Yson.Value, path: Path, notes: Notes): A
  write(value: A): Yson.Value
}

export type TypeOf<S extends Shape<any>> = S["fallback"]

export const mismatch = (notes: Notes, path: Path, wanted: string, value: Yson.Value, advice = ""): void => {
  const message = `${capitalize(nameOf(path))}: expected ${wanted}, got ${describe(value)}. ${advice}`.trimEnd()
  notes.findings.push({ kind: "invalid", path, message })
}

const failedSince = (notes: Notes, count: number): boolean =>
  notes.findings.slice(count).some(({ kind }) => kind === "invalid")

export const required = <A>(shape: Shape<A>): Shape<A> => ({ ...shape, absence: "invalid" })

/** Required to run, but often left for code or flags to supply. */
export const expected = <A>(shape: Shape<A>): Shape<A> => ({ ...shape, absence: "incomplete" })

export const aliased = <A>(shape: Shape<A>, alias: string): Shape<A> => ({ ...shape, alias })

/** Unset when absent, `#` or invalid. */
export const optional = <A>(shape: Shape<A>): Shape<A | undefined> => ({
  type: Schema.UndefinedOr(shape.type),
  fallback: undefined,
  read: (value, path, notes) => {
    if (Yson.withoutAttributes(value) === null) return undefined
    const before = notes.findings.length
    const result = shape.read(value, path, notes)
    return failedSince(notes, before) && result === shape.fallback ? undefined : result
  },
  write: (value) => (value === undefined ? null : shape.write(value)),
})

/** Adds the defaults that depend on other fields. */
export const completed = <A>(shape: Shape<A>, complete: (value: A) => A): Shape<A> => ({
  ...shape,
  read: (value, path, notes) => complete(shape.read(value, path, notes)),
})

export type Note = (field: string, message: string, kind?: Finding["kind"]) => void

/** Adds rules that span fields. They apply only when each field is valid by itself. */
export const withRules = <A>(shape: Shape<A>, rules: (value: A, note: Note) => void): Shape<A> => ({
  ...shape,
  read: (value, path, notes) => {
    const before = notes.findings.length
    const result = shape.read(value, path, notes)
    if (!failedSince(notes, before)) {
      rules(result, (field, message, kind = "invalid") =>
        notes.findings.push({ kind, path: [...path, field], message }),
      )
    }
    return result
  },
})

export const list = <A>(item: Shape<A>): Shape<ReadonlyArray<A>> => {
  const fallback: ReadonlyArray<A> = []
  return {
    type: Schema.Array(item.type),
    fallback,
    read: (value, path, notes) => {
      const bare = Yson.withoutAttributes(value)
      if (!Yson.isList(bare)) {
        mismatch(notes, path, "a list", bare, typeof bare === "string" ? `Write [${describe(bare)}].` : "")
        return fallback
      }
      return bare.flatMap((each, index) => {
        const before = notes.findings.length
        const result = item.read(each, [...path, index], notes)
        return failedSince(notes, before) ? [] : [result]
      })
    },
    write: (items) => items.map(item.write),
  }
}

/** Has no prototype, so that any id is safe as a key. */
export const recordOf = <A>(entries: Iterable<readonly [string, A]>): Readonly<Record<string, A>> =>
  Object.setPrototypeOf(Object.fromEntries(entries), null)

export const record = <A>(item: Shape<A>): Shape<Readonly<Record<string, A>>> => {
  const fallback = recordOf<A>([])
  return {
    type: Schema.Record(Schema.String, item.type),
    fallback,
    read: (value, path, notes) => {
      const bare = Yson.withoutAttributes(value)
      if (Yson.isMap(bare)) return recordOf([...bare].map(([id, each]) => [id, item.read(each, [...path, id], notes)]))
      const id = Yson.isList(bare) ? bare[0] : bare
      mismatch(notes, path, "a map", bare, typeof id === "string" ? `Write {${describe(id)} = …}.` : "")
      return fallback
    },
    write: (items) => new Map(Object.entries(items).map(([id, each]) => [id, item.write(each)])),
  }
}

export type Fields = Readonly<Record<string, Shape<any>>>

/** @public The declarations that the compiler infers for the model name it. */
export type StructOf<F extends Fields> = { readonly [Name in keyof F]: TypeOf<F[Name]> }

export interface Struct<F extends Fields> extends Shape<StructOf<F>> {
  readonly fields: F
}

const readField = (name: string, shape: Shape<unknown>, map: Yson.Dictionary, path: Path, notes: Notes): unknown => {
  const [key, twin] = [name, shape.alias].filter((each) => each !== undefined && map.has(each))
  if (key === undefined) return shape.fallback
  const value = map.get(key) ?? null
  if (twin !== undefined && !Yson.equals(value, map.get(twin) ?? null)) {
    const message = `${quote(twin)} is another name for ${quote(key)}, but they differ. Keep one of them.`
    notes.findings.push({ kind: "invalid", path: [...path, twin], message })
  }
  return shape.read(value, [...path, key], notes)
}

const noteNames = (fields: Fields, open: boolean, map: Yson.Dictionary, path: Path, notes: Notes): void => {
  const names = Object.entries(fields).flatMap(([name, { alias }]) => (alias === undefined ? [name] : [name, alias]))
  const unused = names.filter((name) => !map.has(name))
  const strangers = open ? [] : [...map.keys()].filter((key) => !names.includes(key))
  const meant = strangers.map((key) => Names.closest(key, unused))
  strangers.forEach((key, index) => {
    const likely = meant[index]
    const advice = likely === undefined ? "Weir keeps it, but does not use it." : `Did you mean ${quote(likely)}?`
    const isNeeded = likely !== undefined && fields[likely]?.absence === "invalid"
    const message = `Unknown field ${quote(key)} in ${nameOf(path)}. ${advice}`
    // One problem stands for both the typo and the required field that it leaves out.
    const finding = { path: [...path, key], message }
    notes.findings.push(
      isNeeded ? { ...finding, kind: "invalid", meant: [...path, likely] } : { ...finding, kind: "unknown" },
    )
  })
  for (const [name, { absence }] of Object.entries(fields)) {
    if (absence === undefined || map.has(name) || (absence === "invalid" && meant.includes(name))) continue
    const advice = absence === "invalid" ? "Add it." : "Add it, unless code or a flag supplies it."
    notes.findings.push({
      kind: absence,
      path: [...path, name],
      message: `${quote(name)} is missing from ${nameOf(path)}. ${advice}`,
    })
  }
}

/** An `open` struct lists only some of its fields, so the others are not noted as unknown. */
export const struct = <F extends Fields>(fields: F, options?: { readonly open?: boolean }): Struct<F> => {
  const entries = Object.entries(fields)
  const build = (get: (name: string, shape: Shape<unknown>) => unknown): unknown =>
    Object.fromEntries(entries.map(([name, shape]) => [name, get(name, shape)]))
  const fallback = build((_, shape) => shape.fallback) as StructOf<F>
  const types = build((_, shape) => shape.type) as Schema.Struct.Fields
  return {
    fields,
    type: Schema.Struct(types) as unknown as Schema.Codec<StructOf<F>>,
    fallback,
    read: (value, path, notes) => {
      const bare = Yson.withoutAttributes(value)
      if (!Yson.isMap(bare)) {
        mismatch(notes, path, "a map", bare)
        return fallback
      }
      noteNames(fields, options?.open === true, bare, path, notes)
      return build((name, shape) => readField(name, shape, bare, path, notes)) as StructOf<F>
    },
    write: (value) =>
      new Map(
        entries.flatMap(([name, shape]) => (value[name] === undefined ? [] : [[name, shape.write(value[name])]])),
      ),
  }
}

export const AnyYson: Schema.Codec<Yson.Value> = Schema.declare(
  (value: unknown): value is Yson.Value => value !== undefined,
  { expected: "YSON" },
)
