// Finds the accessor that a descriptor and an input stand for.
import type { Keyed } from "../../Input.ts"
import * as Names from "../../Names.ts"
import type * as StateDescriptors from "../../StateDescriptors.ts"
import { refuse } from "../failures.ts"
import type { BatchScope } from "./BatchScope.ts"
import { illegalState } from "./effects.ts"
import { KeyedInput } from "./inputs.ts"
import type { Invocation } from "./Invocation.ts"
import { RowAccessor, type RowView } from "./RowAccessor.ts"

const openView = ({ bindings, states, views }: BatchScope, state: StateDescriptors.Any | string): RowView<unknown> => {
  const { name, columns } = typeof state === "string" ? { name: state, columns: undefined } : state
  const place = `${bindings.place}, state ${JSON.stringify(name)}`
  if (!bindings.setup.managers.includes(name)) {
    const hint = Names.hint(String(name), bindings.setup.managers)
    refuse(`${place}: it is not declared in the computation's external_state_managers. ${hint}`)
  }
  const slots = states.get(name) ?? illegalState(`${place}: it is declared, but was not loaded for this batch`)
  const view = { place, slots, codec: bindings.state(name, columns, slots.schema) }
  views.set(state, view)
  return view
}

export const accessorFor = <A>(invocation: Invocation, state: StateDescriptors.Any | string, keyed: Keyed): A => {
  const { batch } = invocation
  const view = batch.views.get(state) ?? openView(batch, state)
  const { key } = KeyedInput.unwrap(keyed, batch)
  return new RowAccessor(view, view.slots.slot(key), invocation) as A
}
