/** The Cypress service on an instance of `@ytsaurus/javascript-wrapper`, for programs that already have one. */
import * as Layer from "effect/Layer"
import * as Cypress from "./Cypress.ts"
import { makeCypress } from "./internal/cypress.ts"
import { type Instance, wrapperExecute } from "./internal/wrapper.ts"

export type { Instance }

/** The proxy, the token, the timeout and extra headers are the instance's own. Its options are not changed. */
export const layer = (instance: Instance): Layer.Layer<Cypress.Cypress> =>
  Layer.sync(Cypress.Cypress, () => makeCypress(wrapperExecute(instance)))
