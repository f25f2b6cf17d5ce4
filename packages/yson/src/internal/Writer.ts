import { normalize } from "../ByteString.ts"
import { YsonError } from "../YsonError.ts"
import { excerpt } from "./hints.ts"
import { maxDepth } from "./syntax.ts"
import { describeStray } from "./utf8.ts"
import { Attributed, type Dictionary, isInt64, isList, isMap, isUint64, type List, Uint64 } from "./Value.ts"

/** Gathers the path to a bad value as the stack unwinds, so that good values pay nothing for it. */
class Refusal {
  readonly reason: string
  readonly path: Array<string> = []
  constructor(reason: string) {
    this.reason = reason
  }
}

const within = (error: unknown, step: string): unknown => {
  if (error instanceof Refusal) error.path.unshift(step)
  return error
}

export const refuseString = (text: string): never => {
  throw new Refusal(describeStray(text))
}

const describe = (value: unknown): string => {
  if (value === undefined || value === null) return String(value)
  if (typeof value !== "object") return `a ${typeof value}`
  const name: unknown = Object.getPrototypeOf(value)?.constructor?.name
  return name === undefined || name === "Object" ? "a plain object" : `an instance of ${String(name)}`
}

const refuseForeign = (value: unknown): never => {
  if (value instanceof Attributed) throw new Refusal("A value has at most one block of attributes")
  const found = describe(value)
  const advice = value === undefined ? ": use null" : found === "a plain object" ? ": use a Map" : ""
  throw new Refusal(`Expected a YSON value but found ${found}${advice}`)
}

const longestPath = 16

const showPath = (path: ReadonlyArray<string>): string => {
  const steps = path.slice(0, longestPath).map((step) => `/${JSON.stringify(excerpt(step)).slice(1, -1)}`)
  return steps.length === 0 ? "the top level" : steps.join("") + (path.length > longestPath ? "/..." : "")
}

/** Two strings that encode to the same bytes would be written as a repeated key. */
const checkKeysDiffer = (map: Dictionary): void => {
  const seen = new Set<string>()
  for (const key of map.keys()) {
    const canonical = typeof key === "string" ? normalize(key) : undefined
    if (canonical === undefined) continue
    if (seen.has(canonical)) throw new Refusal("Two keys stand for the same bytes")
    seen.add(canonical)
  }
}

export type Shape = "node" | "listFragment" | "mapFragment"

export type Container = "list" | "map" | "attributes"

/** Walks a value and checks it. A subclass writes the tokens. */
export abstract class Writer {
  /** How many containers are open. */
  protected depth = 0

  protected abstract entity(): void
  protected abstract boolean(value: boolean): void
  protected abstract int64(value: bigint): void
  protected abstract uint64(value: bigint): void
  protected abstract double(value: number): void
  protected abstract string(value: string): void
  protected abstract key(key: string): void
  protected abstract open(container: Container): void
  protected abstract close(container: Container, isEmpty: boolean): void
  protected abstract beforeItem(isFirst: boolean): void
  protected abstract afterItem(): void

  write(shape: Shape, value: unknown): this {
    try {
      if (shape === "node") this.value(value)
      else if (shape === "listFragment" && isList(value)) this.items(value)
      else if (shape === "mapFragment" && isMap(value)) this.entries(value, "")
      else throw new Refusal(`Expected ${shape === "mapFragment" ? "a Map" : "an array"} but found ${describe(value)}`)
      return this
    } catch (error) {
      throw error instanceof Refusal ? new YsonError({ reason: `${error.reason} (at ${showPath(error.path)})` }) : error
    }
  }

  private value(value: unknown): void {
    if (value instanceof Attributed) this.attributed(value)
    else this.bare(value)
  }

  protected attributed({ attributes, value }: Attributed): void {
    if (!isMap(attributes)) throw new Refusal(`Expected a Map of attributes but found ${describe(attributes)}`)
    this.map("attributes", attributes)
    this.bare(value)
  }

  private bare(value: unknown): void {
    if (typeof value === "string") this.string(value)
    else if (typeof value === "bigint") {
      if (!isInt64(value)) {
        throw new Refusal(`${value} is out of range for int64${isUint64(value) ? ": wrap it in a Uint64" : ""}`)
      }
      this.int64(value)
    } else if (typeof value === "number") this.double(value)
    else if (typeof value === "boolean") this.boolean(value)
    else if (value === null) this.entity()
    else if (value instanceof Uint64) {
      if (!isUint64(value.value)) throw new Refusal(`${value.value} is out of range for uint64`)
      this.uint64(value.value)
    } else if (isMap(value)) this.map("map", value)
    else if (isList(value)) this.list(value)
    else refuseForeign(value)
  }

  private list(list: List): void {
    this.enter("list")
    this.items(list)
    this.depth--
    this.close("list", list.length === 0)
  }

  private map(container: Container, map: Dictionary): void {
    this.enter(container)
    this.entries(map, container === "attributes" ? "@" : "")
    this.depth--
    this.close(container, map.size === 0)
  }

  private enter(container: Container): void {
    if (this.depth === maxDepth) {
      throw new Refusal(`The value is nested more than ${maxDepth} levels deep, or contains itself`)
    }
    this.open(container)
    this.depth++
  }

  private items(list: List): void {
    for (let index = 0; index < list.length; index++) {
      this.beforeItem(index === 0)
      try {
        this.value(list[index])
      } catch (error) {
        throw within(error, String(index))
      }
      this.afterItem()
    }
  }

  private entries(map: Dictionary, pathPrefix: string): void {
    let isFirst = true
    let hasRawBytes = false
    for (const [key, value] of map) {
      if (typeof key !== "string") throw new Refusal(`Expected a string as a key but found ${describe(key)}`)
      hasRawBytes ||= !key.isWellFormed()
      this.beforeItem(isFirst)
      isFirst = false
      try {
        this.key(key)
        this.value(value)
      } catch (error) {
        throw within(error, pathPrefix + key)
      }
      this.afterItem()
    }
    if (hasRawBytes) checkKeysDiffer(map)
  }
}
