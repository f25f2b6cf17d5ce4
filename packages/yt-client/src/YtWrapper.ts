/** The Cypress service on an instance of `@ytsaurus/javascript-wrapper`, for programs that already have one. */
import * as Layer from "effect/Layer"
import * as Cypress from "./Cypress.ts"
import { makeCypress } from "./internal/cypress.ts"
import { wrapperExecute } from "./internal/wrapper.ts"

/** The part of what `require("@ytsaurus/javascript-wrapper")()` gives that is used. */
export interface Instance {
  readonly v4: Readonly<Record<string, (request: never) => Promise<unknown>>>
  readonly setup: { readonly getOption: (localSetup: undefined, name: string) => unknown }
}

/** The proxy, the token, the timeout and extra headers are the instance's own. Its options are not changed. */
export const layer = (instance: Instance): Layer.Layer<Cypress.Cypress> =>
  Layer.sync(Cypress.Cypress, () => makeCypress(wrapperExecute(instance)))
