import * as Names from "../../unstable/Names.ts"
import { refuse } from "../failures.ts"

/** Refuses a misspelt name, since a pipeline may run without ever being type-checked. */
export const requireKnown = (what: string, names: Iterable<string>, known: ReadonlyArray<string>): void => {
  for (const name of names) {
    if (!known.includes(name)) refuse(`there is no ${what} ${JSON.stringify(name)}. ${Names.hint(name, known)}`)
  }
}
