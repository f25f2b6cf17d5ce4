import { Config } from "@weir/spec"
import type { Model } from "@weir/spec/unstable"
import { Yson } from "@weir/yson"

export type Path = ReadonlyArray<string | number>

const childOf = (node: Yson.Value | undefined, step: string | number): Yson.Value | undefined => {
  const bare = Yson.withoutAttributes(node ?? null)
  if (typeof step === "number") return Yson.isList(bare) ? bare[step] : undefined
  return Yson.isMap(bare) ? bare.get(step) : undefined
}

/** A node of the wrong kind stays as it is, for the check to report. */
const replaced = (node: Yson.Value, [step, ...rest]: Path, value: Yson.Value | undefined): Yson.Value => {
  const bare = Yson.withoutAttributes(node)
  const child = rest.length === 0 ? value : replaced(childOf(node, step) ?? null, rest, value)
  let changed: Yson.Bare = bare
  if (typeof step === "number") {
    if (Yson.isList(bare)) changed = bare.with(step, child ?? null)
  } else if (bare === null || Yson.isMap(bare)) {
    const map = new Map(bare ?? [])
    if (child === undefined) map.delete(step)
    else map.set(step, child)
    changed = map
  }
  return node instanceof Yson.Attributed ? new Yson.Attributed(node.attributes, changed) : changed
}

/** A config that is being edited. Whatever is not set stays as it was written, with its attributes. */
export class Draft {
  /** The config before any edit. */
  readonly given: Model.RunnerConfig
  root: Yson.Value

  constructor(config: Config.Config) {
    this.given = config.value
    this.root = Yson.parseUnsafe(Config.toYson(config))
  }

  /** Null where nothing is written. */
  get(path: Path): Yson.Bare {
    return Yson.withoutAttributes(path.reduce<Yson.Value | undefined>(childOf, this.root) ?? null)
  }

  set(path: Path, value: Yson.Value): void {
    this.root = replaced(this.root, path, value)
  }

  fillIn(path: Path, value: Yson.Value): void {
    if (this.get(path) === null) this.set(path, value)
  }

  remove(path: Path): void {
    if (Yson.isMap(this.get(path.slice(0, -1)))) this.root = replaced(this.root, path, undefined)
  }
}
