import { anything } from "../model/scalars.ts"
import { type Fields, type Shape, struct } from "../model/shape.ts"
import { FLOW } from "../classNames.ts"

/** What is known about one of Flow's classes. */
export interface KnownClass {
  readonly parameters: Shape<unknown>
  readonly dynamic: Shape<unknown>
  /** The parameters that name a table which it writes to. */
  readonly writes?: ReadonlyArray<string>
}

export type Registry = ReadonlyMap<string, KnownClass>

export const registry = (classes: Readonly<Record<string, KnownClass>>): Registry =>
  new Map(Object.entries(classes).map(([name, known]) => [FLOW + name, known]))

/** Fields that are known by name only. */
export const named = (...names: ReadonlyArray<string>): Fields =>
  Object.fromEntries(names.map((name) => [name, anything]))

export const anyParameters: Shape<unknown> = struct({}, { open: true })

/** A class that is known by name only. */
export const opaque: KnownClass = { parameters: anyParameters, dynamic: anyParameters }
