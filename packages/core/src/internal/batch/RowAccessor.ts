import type * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Cell from "../../Cell.ts"
import { IllegalArgument, IllegalState } from "../../Errors.ts"
import * as Key from "../../Key.ts"
import type { RowCodec } from "../../RowCodec.ts"
import type { StateAccessor } from "../../StateAccessor.ts"
import { immediate } from "./effects.ts"
import type { Invocation } from "./Invocation.ts"
import type { Slot, StateSlots } from "./StateSlots.ts"

/** One descriptor's view of a state, in one batch. */
export interface RowView<A> {
  readonly place: string
  readonly slots: StateSlots
  readonly codec: RowCodec<A>
}

const placed = ({ view, slot }: RowAccessor<any>, error: IllegalArgument): { readonly message: string } => ({
  message: `${view.place}, key ${Key.format(slot.key)}: ${error.message}`,
})

const readOrDefault = <A>(self: RowAccessor<A>): A => {
  const { view, slot } = self
  self.invocation.assertRunning()
  try {
    return view.codec.decode(slot.row ?? view.slots.nulls)
  } catch (error) {
    throw error instanceof IllegalArgument ? new IllegalState(placed(self, error)) : error
  }
}

const read = <A>(self: RowAccessor<A>): Option.Option<A> => {
  self.invocation.assertRunning()
  return self.slot.row === null ? Option.none() : Option.some(readOrDefault(self))
}

const write = <A>(self: RowAccessor<A>, value: A): void => {
  const { view, slot } = self
  try {
    const row = view.codec.encode(value, slot.row)
    self.invocation.write(slot, Cell.isAllNull(row) ? null : row)
  } catch (error) {
    throw error instanceof IllegalArgument ? new IllegalArgument(placed(self, error)) : error
  }
}

const clear = ({ invocation, slot }: RowAccessor<any>): void => invocation.write(slot, null)

/** Every read decodes the cells anew, so changing a value in place changes no state. */
export class RowAccessor<A> implements StateAccessor<A> {
  declare readonly view: RowView<A>
  declare readonly slot: Slot
  declare readonly invocation: Invocation

  constructor(view: RowView<A>, slot: Slot, invocation: Invocation) {
    this.view = view
    this.slot = slot
    this.invocation = invocation
  }

  get get(): Effect.Effect<Option.Option<A>, IllegalState> {
    return immediate(read<A>, this)
  }

  get getOrDefault(): Effect.Effect<A, IllegalState> {
    return immediate(readOrDefault<A>, this)
  }

  set(value: A): Effect.Effect<void, IllegalArgument | IllegalState> {
    return immediate(write<A>, this, value)
  }

  get clear(): Effect.Effect<void, IllegalState> {
    return immediate(clear, this)
  }
}
