// Ids, state names and class names.
import { Names } from "@weir/core/unstable"
import { distance } from "fastest-levenshtein"
import { type ClassUse, classUses, REGISTRIES } from "../classes/uses.ts"
import { FLOW } from "../classNames.ts"
import type { Path } from "../paths.ts"
import { quote } from "../wording.ts"
import type { Checker } from "./Checker.ts"

const checkId = (checker: Checker, path: Path, id: string): void => {
  if (!Names.isId(id)) checker.error(path, `${quote(id)} cannot be an id. Use only letters, digits, "_" and "-".`)
}

export const checkIds = (checker: Checker): void => {
  const checkKeys = (path: Path, ids: Iterable<string>): void => {
    for (const id of ids) checkId(checker, [...path, id], id)
  }
  const { spec } = checker
  for (const field of ["computations", "streams", "resources"] as const)
    checkKeys(["spec", field], Object.keys(spec[field]))
  checkKeys(["dynamic_spec", "throttlers"], Object.keys(checker.config.value.dynamic_spec.throttlers))
  for (const [id, resource] of Object.entries(spec.resources)) {
    checkKeys(["spec", "resources", id, "file_providers"], resource.file_providers.keys())
  }
  for (const { spec: computation, at } of checker.computations) {
    for (const field of ["source_streams", "timer_streams", "key_visitor_streams", "sinks"] as const) {
      checkKeys(at(field), Object.keys(computation[field]))
    }
    for (const id of computation.output_stream_ids) {
      if (!(id in spec.streams)) checkId(checker, checker.itemOf(at("output_stream_ids"), id), id)
    }
  }
}

/** Gives whether the name is valid. */
export const checkStateName = (checker: Checker, path: Path, name: string): boolean => {
  const fault = Names.externalStateProblem(name)
  if (fault !== undefined) checker.error(path, `The state name ${quote(name)} ${fault}.`)
  return fault === undefined
}

// Users put their own classes in Flow's namespace too, so only a very close name counts as a typo.
const MAX_EDITS = 2

const shortName = (className: string): string => className.split("::").at(-1) ?? className

const intendedClass = (className: string, known: ReadonlyArray<string>): string | undefined => {
  const edits = (name: string): number => distance(name.toLowerCase(), className.toLowerCase())
  const nearest = known.toSorted((left, right) => edits(left) - edits(right))[0]
  if (edits(nearest) <= MAX_EDITS) return nearest
  return known.find((name) => className === FLOW + shortName(name))
}

const inWords = (kind: string): string => kind.replaceAll("_", " ")

const checkClassName = (checker: Checker, { kind, path: owner, className }: ClassUse): void => {
  const isAliased = !checker.isWritten([...owner, `${kind}_class_name`]) && checker.isWritten([...owner, "class_name"])
  const path = [...owner, isAliased ? "class_name" : `${kind}_class_name`]
  const known = [...REGISTRIES[kind].keys()]
  const otherKind = Object.entries(REGISTRIES).find(([, classes]) => classes.has(className))?.[0]
  const typo = intendedClass(className, known)
  if (className === "") {
    checker.error(path, `The class name is empty. ${Names.hint(className, known)}`)
  } else if (otherKind !== undefined) {
    checker.error(path, `${quote(className)} is among the ${inWords(otherKind)} classes. ${Names.hint("", known)}`)
  } else if (typo !== undefined) {
    checker.error(path, `Unknown ${inWords(kind)} class ${quote(className)}. Did you mean ${quote(typo)}?`)
  } else if (!(checker.isForEngine && kind === "computation")) {
    const namesake = known.find((name) => shortName(name) === shortName(className))
    const advice = namesake === undefined ? "" : ` Did you mean ${quote(namesake)}?`
    const message = `Weir does not know the ${inWords(kind)} class ${quote(className)}, so code must supply it.`
    checker.warning(path, message + advice)
  }
}

export const checkClassNames = (checker: Checker): void => {
  for (const use of classUses(checker.config.value)) if (use.known === undefined) checkClassName(checker, use)
}
