// The resource that runs the companion, and the references to it.
import { Classes, type Model } from "@weir/spec/unstable"
import { Yson } from "@weir/yson"
import type { Options } from "./Options.ts"
import type { Draft, Path } from "./Draft.ts"

const MANAGER = "NYT::NFlow::NCompanion::TCompanionManager"
const JAVA_MANAGER = "NYT::NFlow::NCompanion::TJavaCompanionManager"
const JAVA_PARAMETERS = ["jdk_bin_path", "classpath", "main_class", "entrypoint"]

/** The name by which a worker looks for the manager. */
const ALIAS = "CompanionManager"

const resourcesOfClass = ({ resources }: Model.Spec, ...classes: Array<string>): Array<string> =>
  Object.keys(resources).filter((id) => classes.includes(resources[id].resource_class_name))

/** The maps of resources that must name the manager. */
const dependants = (spec: Model.Spec): Array<Path> => [
  ...Object.entries(spec.computations)
    .filter(([, computation]) => Classes.computation(computation.computation_class_name)?.companion)
    .map(([id]) => ["spec", "computations", id, "required_resource_ids"]),
  ...resourcesOfClass(spec, Classes.COMPANION_RESOURCE).map((id) => ["spec", "resources", id, "dependencies"]),
]

export const hasCompanion = (spec: Model.Spec): boolean => dependants(spec).length > 0

/** Gives whether it has written the entrypoint. */
const completeManager = (draft: Draft, id: string, { executable, args }: Options["entrypoint"]): boolean => {
  const className = ["spec", "resources", id, "resource_class_name"]
  const parameters = ["spec", "resources", id, "parameters"]
  if (draft.get(className) === JAVA_MANAGER) for (const name of JAVA_PARAMETERS) draft.remove([...parameters, name])
  draft.set(className, MANAGER)
  const entrypoint = [...parameters, "entrypoint"]
  if (draft.get([...entrypoint, "executable"])) return false
  draft.set([...entrypoint, "executable"], executable)
  // If the config gives arguments but no executable, they are flags for Weir's executable.
  const written = draft.get([...entrypoint, "args"]) ?? []
  if (Yson.isList(written)) draft.set([...entrypoint, "args"], [...written, ...args])
  return true
}

const requireManager = (draft: Draft, path: Path, managers: ReadonlyArray<string>): void => {
  const written = draft.get(path)
  const listed = Yson.isMap(written) ? [...written.keys()] : []
  const id =
    listed.find((each) => (draft.get([...path, each, "alias"]) ?? each) === ALIAS) ??
    listed.find((each) => managers.includes(each)) ??
    managers[0]
  if (id !== ALIAS) draft.fillIn([...path, id, "alias"], ALIAS)
  draft.fillIn([...path, id, "worker"], true)
  draft.fillIn([...path, id, "controller"], false)
}

/** By default the controller loads a required resource too, with its dependencies, and it cannot start a companion. */
const keepOffController = (draft: Draft, managers: ReadonlyArray<string>): void => {
  const { spec } = draft.given
  const needCompanion = new Set([...managers, ...resourcesOfClass(spec, Classes.COMPANION_RESOURCE)])
  // The loop also visits what it adds.
  for (const needed of needCompanion) {
    for (const [id, { dependencies }] of Object.entries(spec.resources)) {
      if (Object.hasOwn(dependencies, needed)) needCompanion.add(id)
    }
  }
  for (const [id, { required_resource_ids }] of Object.entries(spec.computations)) {
    for (const resource of Object.keys(required_resource_ids).filter((each) => needCompanion.has(each))) {
      draft.fillIn(["spec", "computations", id, "required_resource_ids", resource, "controller"], false)
    }
  }
}

/** Gives whether some manager starts the given entrypoint. */
export const completeManagers = (draft: Draft, entrypoint: Options["entrypoint"]): boolean => {
  const { spec } = draft.given
  if (!hasCompanion(spec)) return false
  const managers = resourcesOfClass(spec, MANAGER, JAVA_MANAGER)
  // A resource of that name with another class is the user's own kind of manager.
  if (managers.length === 0 && spec.resources[ALIAS] === undefined) managers.push(ALIAS)
  for (const path of dependants(spec)) requireManager(draft, path, [...managers, ALIAS])
  keepOffController(draft, managers)
  return managers.map((id) => completeManager(draft, id, entrypoint)).includes(true)
}
