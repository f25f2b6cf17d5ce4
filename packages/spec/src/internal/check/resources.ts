import { Names } from "@weir/core/unstable"
import type { Path } from "../paths.ts"
import { quote } from "../wording.ts"
import type { Checker } from "./Checker.ts"

const checkDeclared = (checker: Checker, path: Path, id: string): void => {
  const { resources } = checker.spec
  if (id in resources || checker.isLost(["spec", "resources"])) return
  checker.error(path, `The resource ${quote(id)} is not in "resources". ${Names.hint(id, Object.keys(resources))}`)
}

/** A resource with file providers among those that the controller needs for `id`. */
const findFileResource = ({ spec: { resources } }: Checker, id: string): string | undefined => {
  const needed = new Set([id])
  for (const each of needed) {
    if (!(each in resources)) continue
    if (resources[each].file_providers.size > 0) return each
    for (const [next, { controller }] of Object.entries(resources[each].dependencies)) if (controller) needed.add(next)
  }
  return undefined
}

export const checkResources = (checker: Checker): void => {
  if (checker.isForEngine) return
  for (const [id, resource] of Object.entries(checker.spec.resources)) {
    const path = ["spec", "resources", id]
    if (resource.preload_required && resource.always_on) {
      checker.error([...path, "always_on"], '"always_on" cannot go with "preload_required". Turn one of them off.')
    }
    for (const other of Object.keys(resource.dependencies))
      checkDeclared(checker, [...path, "dependencies", other], other)
  }
  for (const { spec, at } of checker.computations) {
    for (const [id, { controller }] of Object.entries(spec.required_resource_ids)) {
      const path = at("required_resource_ids", id)
      checkDeclared(checker, path, id)
      const withFiles = controller && checker.isSound(path) ? findFileResource(checker, id) : undefined
      if (withFiles === undefined) continue
      checker.error(
        path,
        `The controller cannot load ${quote(withFiles)}, which has "file_providers". Set controller = %false.`,
      )
    }
  }
}
