import { IllegalArgument } from "@weir/core"
import { YsonError } from "@weir/yson"

export const refuse = (message: string): never => {
  throw new IllegalArgument({ message })
}

/** Rethrows the error. If it is about bad input, its message gets the place as a prefix. */
export const rethrowAt = (place: string, error: unknown): never => {
  if (error instanceof IllegalArgument || error instanceof YsonError) refuse(`${place}: ${error.message}`)
  throw error
}

export const at = <A>(place: string, work: () => A): A => {
  try {
    return work()
  } catch (error) {
    return rethrowAt(place, error)
  }
}
