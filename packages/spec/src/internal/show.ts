// Prepares a document for display.
import { Yson } from "@weir/yson"
import type * as Model from "../Model.ts"
import { classUses, readParameters } from "./classes/uses.ts"
import { runner } from "./model/runner.ts"
import { makeNotes } from "./model/shape.ts"
import { keepingAttributes, type Path } from "./paths.ts"

const replace = (node: Yson.Value, [step, ...rest]: Path, value: Yson.Bare): Yson.Value => {
  const bare = Yson.withoutAttributes(node)
  if (Yson.isList(bare) && typeof step === "number") {
    return keepingAttributes(node, bare.with(step, replace(bare[step], rest, value)))
  }
  if (Yson.isMap(bare) && typeof step === "string") {
    return keepingAttributes(node, new Map(bare).set(step, replace(bare.get(step) ?? null, rest, value)))
  }
  return keepingAttributes(node, value)
}

const fillIn = (written: Yson.Value, defaults: Yson.Value): Yson.Value => {
  const bare = Yson.withoutAttributes(written)
  if (!Yson.isMap(bare) || !Yson.isMap(defaults)) return written
  const merged = new Map(bare)
  for (const [name, value] of defaults) merged.set(name, bare.has(name) ? fillIn(bare.get(name) ?? null, value) : value)
  return keepingAttributes(written, merged)
}

export const show = (document: Yson.Dictionary, config: Model.RunnerConfig, withDefaults: boolean): Yson.Value => {
  const notes = makeNotes()
  runner.read(document, [], notes)
  for (const use of classUses(config)) readParameters(use, notes)
  const shown = notes.flags.reduce<Yson.Value>((node, { path, value }) => replace(node, path, value), document)
  return withDefaults ? fillIn(shown, runner.write(config)) : shown
}
