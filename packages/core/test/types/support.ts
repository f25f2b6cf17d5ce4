import { Column, type Computation, FlowStreams, StateDescriptors } from "../../src/index.ts"

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false

/** `exactly<A>()(value)` compiles only if the value's type is `A`: not wider, not narrower, and not `any`. */
export declare const exactly: <Expected>() => <Actual>(
  value: Actual,
  ...mismatch: Same<Actual, Expected> extends true ? [] : [never]
) => void

/** Forgets the ids of a computation's streams. */
export declare const anyStreams: <E, R>(computation: Computation.Computation<E, R>) => Computation.Computation<E, R>

export const Hit = FlowStreams.typed("hit", { id: Column.String.required, text: Column.String })
export const Action = FlowStreams.typed("action", { id: Column.String.required, time: Column.Uint64.required })
export const Joined = FlowStreams.typed("joined", { id: Column.String.required })

export const State = StateDescriptors.external("/state", { text: Column.String, count: Column.Int64.withDefault(0n) })
export const Other = StateDescriptors.external("/other")
