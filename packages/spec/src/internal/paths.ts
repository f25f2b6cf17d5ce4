import { Yson } from "@weir/yson"

/** Map keys and list indexes, from the root of a runner config. */
export type Path = ReadonlyArray<string | number>

export const childOf = (parent: Yson.Value | undefined, step: string | number): Yson.Value | undefined => {
  const bare = Yson.withoutAttributes(parent ?? null)
  if (typeof step === "number") return Yson.isList(bare) ? bare[step] : undefined
  return Yson.isMap(bare) ? bare.get(step) : undefined
}

export const valueAt = (root: Yson.Value, path: Path): Yson.Value | undefined =>
  path.reduce<Yson.Value | undefined>(childOf, root)

export const startsWith = (path: Path, prefix: Path): boolean => prefix.every((step, index) => path[index] === step)

/** `bare` in the place of `node`, whose attributes it takes over. */
export const keepingAttributes = (node: Yson.Value | undefined, bare: Yson.Bare): Yson.Value =>
  node instanceof Yson.Attributed ? new Yson.Attributed(node.attributes, bare) : bare
