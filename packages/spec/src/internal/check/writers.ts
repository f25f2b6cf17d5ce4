// A state manager must be the only writer of its table.
import * as Result from "effect/Result"
import * as RichPath from "../../unstable/RichPath.ts"
import { type ClassUse, classUses } from "../classes/uses.ts"
import type { Path } from "../paths.ts"
import { quote } from "../wording.ts"
import type { Checker } from "./Checker.ts"

interface Claim {
  readonly table: string
  readonly clusters: ReadonlyArray<string | undefined>
  readonly isExclusive: boolean
  readonly writer: string
  readonly path: Path
}

/** Stands for a path that is filled in later, so two of them need not be one table. */
const PLACEHOLDER = /<[^>]*>|^\/\/placeholder$/

const claimsOf = ({ kind, path, known, parameters }: ClassUse, home: string | undefined): Array<Claim> =>
  (known?.writes ?? []).flatMap((field) => {
    const table = Result.getOrUndefined(RichPath.parse(parameters.get(field) ?? null))
    if (table === undefined) return []
    const isExclusive = kind === "external_state_manager"
    return {
      table: table.path,
      clusters: table.clusters ?? [table.cluster ?? home],
      isExclusive,
      writer: `the ${isExclusive ? "manager" : kind} ${quote(path[4])} of ${quote(path[2])}`,
      path: [...path, "parameters", field],
    }
  })

export const checkWriters = (checker: Checker): void => {
  const { value } = checker.config
  const home = value.cluster_url?.replace(/^\w+:\/\//, "").split("/")[0]
  const claims = classUses(value).flatMap((use) => claimsOf(use, home))
  // The engine keeps all state in one store, under the path as written.
  const sharesStore = (left: Claim, right: Claim): boolean =>
    checker.isForEngine && left.isExclusive && right.isExclusive
  const conflicts = (left: Claim, right: Claim): boolean =>
    left.table === right.table &&
    (left.isExclusive || right.isExclusive) &&
    (sharesStore(left, right) || left.clusters.some((cluster) => right.clusters.includes(cluster)))
  claims.forEach((claim, index) => {
    const other = claims.slice(0, index).find((earlier) => conflicts(earlier, claim))
    if (other === undefined) return
    const message =
      `The table ${quote(claim.table)} is written by both ${other.writer} and ${claim.writer}. ` +
      'A manager must be its only writer: give each its own table, or read it through "external_state_joiners".'
    if (!PLACEHOLDER.test(claim.table) || sharesStore(other, claim)) checker.error(claim.path, message)
    else if (!checker.isForEngine) checker.warning(claim.path, message)
  })
}
