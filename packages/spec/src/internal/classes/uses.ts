// Finds each place where a config names a class, with the parameters that go with it.
import type { Yson } from "@weir/yson"
import type * as Model from "../../unstable/Model.ts"
import type { Notes } from "../model/shape.ts"
import type { Path } from "../paths.ts"
import { computations, joiners, managers, resources } from "./builtIn.ts"
import type { KnownClass, Registry } from "./class.ts"
import { sinks, sources } from "./connectors.ts"

export const REGISTRIES = {
  computation: computations,
  source: sources,
  sink: sinks,
  external_state_manager: managers,
  external_state_joiner: joiners,
  resource: resources,
} satisfies Record<string, Registry>

/** The class is named in the field `<kind>_class_name`. */
export type Kind = keyof typeof REGISTRIES

export interface ClassUse {
  readonly kind: Kind
  /** The path of the map that names the class. */
  readonly path: Path
  readonly className: string
  readonly known: KnownClass | undefined
  readonly parameters: Yson.Dictionary
  readonly dynamic: Yson.Dictionary | undefined
}

type ById<A> = Readonly<Record<string, A>>

interface WithParameters {
  readonly parameters: Yson.Dictionary
}

const usesIn = <K extends Kind>(
  kind: K,
  path: Path,
  entries: ById<WithParameters & Record<`${K}_class_name`, string>>,
  dynamic: ById<WithParameters | undefined>,
): Array<ClassUse> =>
  Object.entries(entries).map(([id, entry]) => {
    const className = entry[`${kind}_class_name`]
    const known = REGISTRIES[kind].get(className)
    return {
      kind,
      path: [...path, id],
      className,
      known,
      parameters: entry.parameters,
      dynamic: dynamic[id]?.parameters,
    }
  })

export const classUses = ({ spec, dynamic_spec }: Model.RunnerConfig): Array<ClassUse> => [
  ...usesIn("computation", ["spec", "computations"], spec.computations, dynamic_spec.computations),
  ...Object.entries(spec.computations).flatMap(([id, computation]) => {
    const dynamic = dynamic_spec.computations[id]
    const at = (field: string): Path => ["spec", "computations", id, field]
    const [managed, joined] = ["external_state_managers", "external_state_joiners"] as const
    return [
      ...usesIn("source", at("source_streams"), computation.source_streams, dynamic.source_streams),
      ...usesIn("sink", at("sinks"), computation.sinks, dynamic.sinks),
      ...usesIn("external_state_manager", at(managed), computation[managed], dynamic[managed]),
      ...usesIn("external_state_joiner", at(joined), computation[joined], dynamic[joined]),
    ]
  }),
  ...usesIn("resource", ["spec", "resources"], spec.resources, dynamic_spec.resources),
]

/** Reads the static and dynamic parameters of a known class, for the sake of the notes. */
export const readParameters = ({ known, path, parameters, dynamic }: ClassUse, notes: Notes): void => {
  known?.parameters.read(parameters, [...path, "parameters"], notes)
  if (dynamic !== undefined) known?.dynamic.read(dynamic, ["dynamic_spec", ...path.slice(1), "parameters"], notes)
}
