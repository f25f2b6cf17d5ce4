import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Cell from "../../Cell.ts"
import { IllegalArgument, IllegalState } from "../../Errors.ts"
import * as Key from "../../Key.ts"
import type { RowCodec } from "../../RowCodec.ts"
import type { StateAccessor } from "../../StateAccessor.ts"
import { thrown } from "./effects.ts"
import type { Lane } from "./Invocation.ts"
import type { Slot, StateSlots } from "./StateSlots.ts"

/** One descriptor's view of a state, in one lane of one batch. */
export interface RowView<A> {
  readonly place: string
  readonly slots: StateSlots
  readonly codec: RowCodec<A>
  readonly lane: Lane
}

/** Every read decodes the cells anew, so changing a value in place changes no state. */
export class RowAccessor<A> implements StateAccessor<A> {
  readonly #view: RowView<A>
  readonly #slot: Slot

  constructor(view: RowView<A>, slot: Slot) {
    this.#view = view
    this.#slot = slot
  }

  get get(): Effect.Effect<Option.Option<A>, IllegalState> {
    return Effect.suspend(() =>
      this.#slot.row === null && this.#view.lane.current !== undefined
        ? Effect.succeedNone
        : Effect.map(this.#read(), Option.some),
    )
  }

  get getOrDefault(): Effect.Effect<A, IllegalState> {
    return Effect.suspend(() => this.#read())
  }

  set(value: A): Effect.Effect<void, IllegalArgument | IllegalState> {
    return Effect.suspend(() => {
      let row: Cell.Row
      try {
        row = this.#view.codec.encode(value, this.#slot.row)
      } catch (error) {
        return thrown(error instanceof IllegalArgument ? new IllegalArgument(this.#placed(error)) : error)
      }
      return this.#write(Cell.isAllNull(row) ? null : row)
    })
  }

  get clear(): Effect.Effect<void, IllegalState> {
    return Effect.suspend(() => this.#write(null))
  }

  #read(): Effect.Effect<A, IllegalState> {
    try {
      void this.#view.lane.running
      return Effect.succeed(this.#view.codec.decode(this.#slot.row ?? this.#view.slots.nulls))
    } catch (error) {
      return thrown(error instanceof IllegalArgument ? new IllegalState(this.#placed(error)) : error)
    }
  }

  #write(row: Cell.Row | null): Effect.Effect<void, IllegalState> {
    try {
      this.#view.lane.running.write(this.#slot, row)
      return Effect.void
    } catch (error) {
      return thrown(error)
    }
  }

  #placed(error: IllegalArgument): { readonly message: string } {
    return { message: `${this.#view.place}, key ${Key.format(this.#slot.key)}: ${error.message}` }
  }
}
