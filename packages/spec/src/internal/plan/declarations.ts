// Where a spec declares each kind of state, and whether the code's descriptors agree with it.
import { type Computation, Parameters, type Pipeline, type StateDescriptors } from "@weir/core"
import { Names } from "@weir/core/unstable"
import { Yson } from "@weir/yson"
import type * as Model from "../../unstable/Model.ts"
import { PROFILE_JOINER, PROFILE_MANAGER, SIMPLE_JOINER, SIMPLE_MANAGER } from "../classNames.ts"
import { type Path, valueAt } from "../paths.ts"
import { quote } from "../wording.ts"
import type { Findings } from "./Findings.ts"

export type Kind = StateDescriptors.Any["kind"]

/** The computation that is being planned. */
export interface Subject {
  readonly pipeline: Pipeline.Any
  readonly config: Model.RunnerConfig
  readonly id: string
  readonly code: Computation.Any | undefined
  readonly report: Findings
}

const SECTIONS: Record<Kind, Path> = {
  external: ["external_state_managers"],
  joined: ["external_state_joiners"],
  joinedInternal: ["state_joiners"],
  internal: ["parameters", "internal_states"],
}

/** Where a state is declared, from its computation down. */
export const declaration = (kind: Kind, name: string): Path =>
  kind === "internal" ? SECTIONS.internal : [...SECTIONS[kind], name]

export const internalStatesOf = (spec: Model.ComputationSpec): ReadonlyArray<string> => {
  const listed = Parameters.toPlain(spec.parameters.get("internal_states") ?? null)
  return Array.isArray(listed) ? [...new Set(listed.filter((name) => typeof name === "string"))] : []
}

export const descriptorOf = ({ code }: Subject, kind: Kind, name: string): StateDescriptors.Any | undefined =>
  code?.states.find((state) => state.kind === kind && state.name === name)

const CLASSES = {
  external: {
    rows: SIMPLE_MANAGER,
    proto: PROFILE_MANAGER,
    field: "external_state_manager_class_name",
  },
  joined: { rows: SIMPLE_JOINER, proto: PROFILE_JOINER, field: "external_state_joiner_class_name" },
}

/** Gives the name of the message that the state holds, if it holds one. */
export const checkFormat = (
  subject: Subject,
  kind: "external" | "joined",
  name: string,
  className: string,
  parameters: Yson.Dictionary,
): string | undefined => {
  const { pipeline, report } = subject
  const { rows, proto, field } = CLASSES[kind]
  const place = declaration(kind, name)
  const descriptor = descriptorOf(subject, kind, name)
  const used = descriptor?.messageType?.typeName
  if (className !== rows && className !== proto) {
    report.error([...place, field], `Weir's engine has no state class ${quote(className)}.`)
  } else if (descriptor !== undefined && (used !== undefined) !== (className === proto)) {
    const [what, wanted] = used === undefined ? ["rows", rows] : [`the message ${used}`, proto]
    report.error(place, `The code keeps ${what} in ${quote(name)}, so its ${field} must be ${quote(wanted)}.`)
  }
  const written = Yson.withoutAttributes(valueAt(parameters, ["descriptor_layout", "message_name"]) ?? null)
  if (used !== undefined && typeof written === "string" && written !== used) {
    report.error(
      [...place, "parameters", "descriptor_layout"],
      `${quote(name)} holds ${written}, but the code has it as ${used}.`,
    )
  }
  if (
    used !== undefined &&
    !pipeline.states.some((state) => state.name === name && state.messageType?.typeName === used)
  ) {
    const advice = "List it under `states` in Pipeline.make, or provide Pipeline.layerState for it."
    report.error(place, `The protobuf state ${quote(name)} of "${subject.id}" is used but not registered. ${advice}`)
  }
  if (className !== proto) return undefined
  const registered = pipeline.states.find((state) => state.name === name && state.messageType)?.messageType?.typeName
  return used ?? (typeof written === "string" ? written : (registered ?? "a protobuf message"))
}

const EXAMPLES: Record<Kind, string> = {
  external: ' = {parameters = {path = "//path/to/table"}}',
  joined: ' = {parameters = {path = "//path/to/table"}}',
  joinedInternal: ' = {computation_id = …; state_name = "/…"}',
  internal: "",
}

export const checkDeclared = ({ id, code, report }: Subject, spec: Model.ComputationSpec): void => {
  const declared: Record<Kind, ReadonlyArray<string>> = {
    external: Object.keys(spec.external_state_managers),
    joined: Object.keys(spec.external_state_joiners),
    joinedInternal: Object.keys(spec.state_joiners),
    internal: internalStatesOf(spec),
  }
  for (const { kind, name } of code?.states ?? []) {
    const section = SECTIONS[kind].join(".")
    // A section inside `parameters`, and a name without its slash, are reported as such.
    if (
      declared[kind].includes(name) ||
      spec.parameters.has(section) ||
      declared[kind].includes(name.replace(/^\//, ""))
    )
      continue
    const likely = Names.closest(name, declared[kind])
    const elsewhere = (Object.keys(declared) as Array<Kind>).find((other) => declared[other].includes(name))
    const advice = elsewhere
      ? `It is in ${SECTIONS[elsewhere].join(".")}, which takes another kind of descriptor.`
      : likely
        ? `Did you mean ${quote(likely)}?`
        : `Add ${quote(name)}${EXAMPLES[kind]} there.`
    report.error(
      declaration(kind, name),
      `The code of "${id}" uses the state ${quote(name)}, which is not in its ${section}. ${advice}`,
    )
  }
  for (const name of declared.joinedInternal.filter((each) =>
    [...declared.external, ...declared.joined].includes(each),
  )) {
    report.error(declaration("joinedInternal", name), `"${id}" has two states called ${quote(name)}. Rename one.`)
  }
}
