import type * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { IllegalArgument, IllegalState, UnsupportedOperation } from "../../Errors.ts"
import type { InternalStateAccessor } from "../../StateAccessor.ts"
import { immediate } from "./effects.ts"
import type { CallLog } from "./CallLog.ts"
import type { Slot } from "./data.ts"
import { ABSENT, type StateView } from "./StateView.ts"
import { mustRun } from "./writes.ts"

type Any = Accessor<any>

const get = ({ view, slot, call }: Any): Option.Option<unknown> => {
  const value = view.read(call, slot)
  if (value === ABSENT) return Option.none()
  if (call.copyChecks !== undefined) view.watch(call, slot, value)
  return Option.some(value)
}

const getOrElse = ({ view, slot, call }: Any, makeDefault: (() => unknown) | undefined): any => {
  const value = view.readOrDefault(call, slot, makeDefault)
  if (call.copyChecks !== undefined) view.watch(call, slot, value)
  return value
}

const set = ({ view, slot, call }: Any, value: unknown): void => view.write(call, slot, value)

const clear = (self: Any): void => set(self, ABSENT)

const update = (self: Any, change: (value: any) => unknown): any => {
  // Before `change` runs, since it may work in place.
  self.view.assertWritable(self.slot)
  const value = change(getOrElse(self, undefined))
  set(self, value)
  if (self.call.copyChecks !== undefined) self.view.watch(self.call, self.slot, value)
  return value
}

/** The accessor of every kind of state. Its view decides what the operations mean, and which are refused. */
export class Accessor<A> implements InternalStateAccessor<A> {
  declare readonly view: StateView
  declare readonly slot: Slot
  declare readonly call: CallLog

  constructor(view: StateView, slot: Slot, call: CallLog) {
    this.view = view
    this.slot = slot
    this.call = call
  }

  get get(): Effect.Effect<Option.Option<A>, IllegalState> {
    return immediate(get as (self: Any) => Option.Option<A>, this)
  }

  get getOrDefault(): Effect.Effect<A, IllegalState | UnsupportedOperation> {
    return immediate(getOrElse, this)
  }

  getOrElse<B = A>(makeDefault: () => B): Effect.Effect<A | B, IllegalState> {
    return immediate(getOrElse, this, makeDefault)
  }

  set(value: A): Effect.Effect<void, IllegalArgument | IllegalState> {
    return mustRun(this.call, "set", this.view.parts.place, immediate(set, this, value))
  }

  update(change: (value: A) => A): Effect.Effect<A, IllegalArgument | IllegalState | UnsupportedOperation> {
    return mustRun(this.call, "update", this.view.parts.place, immediate(update, this, change))
  }

  get clear(): Effect.Effect<void, IllegalState> {
    return mustRun(this.call, "clear", this.view.parts.place, immediate(clear, this))
  }

  get readOnly(): Accessor<A> {
    return new Accessor(this.view.readOnly(), this.slot, this.call)
  }
}
