import { Yson } from "@weir/yson"
import { fail, notModelled, quote } from "./errors.ts"
import { isGuid } from "./ids.ts"
import { integerOf, show } from "./values.ts"

/** Typed access to a map of options. Without a fallback, an option is required. */
export class Parameters {
  readonly map: Yson.Dictionary
  private readonly noun: string

  constructor(map: Yson.Dictionary, noun = "parameter") {
    this.map = map
    this.noun = noun
  }

  /** Refuses every name but these. */
  only(names: ReadonlyArray<string>, owner: string): this {
    for (const name of this.map.keys()) {
      if (!names.includes(name)) notModelled(`the ${this.noun} ${quote(name)} of ${owner}`)
    }
    return this
  }

  /** Refuses every value of `name` but these. */
  expect(name: string, ...modelled: ReadonlyArray<Yson.Value>): void {
    if (!this.has(name) || modelled.some((value) => Yson.equals(value, this.value(name)))) return
    notModelled(`the ${this.noun} ${name}=${show(this.value(name))}`)
  }

  has(name: string): boolean {
    return (this.map.get(name) ?? null) !== null
  }

  value(name: string): Yson.Value {
    return this.map.get(name) ?? fail(`Missing required ${this.noun} ${quote(name)}`)
  }

  string(name: string, fallback?: string): string {
    return this.read(name, fallback, "a string", (value) => (typeof value === "string" ? value : undefined))
  }

  guid(name: string): string {
    return this.read(name, undefined, "a GUID", (value) =>
      typeof value === "string" && isGuid(value) ? value : undefined,
    )
  }

  flag(name: string, fallback?: boolean): boolean {
    return this.read(name, fallback, "a boolean", (value) =>
      value === true || value === "true" ? true : value === false || value === "false" ? false : undefined,
    )
  }

  integer(name: string): bigint {
    return this.read(name, undefined, "an int64", (value) => {
      const integer = integerOf(value)
      return integer !== undefined && integer < 1n << 63n ? integer : undefined
    })
  }

  count(name: string, fallback?: number): number {
    return this.read(name, fallback, "an integer that is not negative", (value) => {
      const integer = integerOf(value)
      return integer !== undefined && integer >= 0n ? Number(integer) : undefined
    })
  }

  list(name: string, fallback?: Yson.List): Yson.List {
    return this.read(name, fallback, "a list", (value) => (Yson.isList(value) ? value : undefined))
  }

  strings(name: string): ReadonlyArray<string> {
    return this.read(name, undefined, "a list of strings", (value) =>
      Yson.isList(value) && value.every((item) => typeof item === "string") ? value : undefined,
    )
  }

  /** Empty when absent. */
  dictionary(name: string): Yson.Dictionary {
    return this.read<Yson.Dictionary>(name, new Map(), "a map", (value) => (Yson.isMap(value) ? value : undefined))
  }

  private read<A>(
    name: string,
    fallback: A | undefined,
    wanted: string,
    convert: (value: Yson.Bare) => A | undefined,
  ): A {
    if (fallback !== undefined && !this.has(name)) return fallback
    const value = this.value(name)
    return (
      convert(Yson.withoutAttributes(value)) ??
      fail(`The ${this.noun} ${quote(name)} must be ${wanted}, but is ${show(value)}`)
    )
  }
}
