// Faults in how the file is written: repeated keys, and fields that are invalid, missing, unknown or misplaced.
import { classUses, readParameters } from "../classes/uses.ts"
import { repeatsOf } from "../document.ts"
import { runner } from "../model/runner.ts"
import { type Finding, makeNotes } from "../model/shape.ts"
import { writtenComputation } from "../model/static.ts"
import { quote } from "../wording.ts"
import type { Checker } from "./Checker.ts"

const checkRepeats = (checker: Checker): void => {
  for (const { key, ...place } of repeatsOf(checker.config.document)) {
    const message = `The key ${quote(key)} is repeated in this map. Keep one of them.`
    checker.add({ severity: "error", message, file: checker.config.file, ...place })
  }
}

const reportInvalid = (checker: Checker, findings: ReadonlyArray<Finding>): void => {
  const invalid = findings.filter(({ kind }) => kind === "invalid")
  for (const { path, message } of invalid) checker.error(path, message)
  for (const { path, meant } of invalid) checker.lose(meant ?? path)
}

const checkModel = (checker: Checker): void => {
  const notes = makeNotes()
  const { document, value } = checker.config
  runner.read(document, [], notes)
  reportInvalid(checker, notes.findings)
  for (const { kind, path, message } of notes.findings) {
    if (kind === "invalid") continue
    if (kind === "unknown" && value.abort_on_unrecognized_options) checker.error(path, message)
    else if (kind === "unknown" && (path[0] === "spec" || path[0] === "dynamic_spec"))
      checker.unparseable(path, message)
    else checker.warning(path, message)
  }
}

const checkNesting = (checker: Checker): void => {
  for (const { spec, at } of checker.computations) {
    for (const field of spec.parameters.keys()) {
      if (field === "parameters" || !Object.hasOwn(writtenComputation.fields, field)) continue
      const message = `${quote(field)} is a sibling of "parameters", and has no effect inside it. Move it up one level.`
      checker.error(at("parameters", field), message)
      checker.lose(at("parameters", field))
      if (!checker.isWritten(at(field))) checker.lose(at(field))
    }
  }
}

const checkParameters = (checker: Checker): void => {
  for (const use of classUses(checker.config.value)) {
    const notes = makeNotes()
    readParameters(use, notes)
    reportInvalid(checker, notes.findings)
    const isReplaceable = checker.isForEngine && (use.kind === "source" || use.kind === "sink")
    for (const { kind, path, message } of notes.findings) {
      if (kind === "unknown" || (kind === "incomplete" && !isReplaceable)) checker.unparseable(path, message)
    }
  }
}

const checkCluster = (checker: Checker): void => {
  const missing = (["cluster_url", "path"] as const).filter((field) => !checker.isWritten([field]))
  if (missing.length === 0 || checker.isLost(["spec"])) return
  checker.warning([missing[0]], `The config needs ${missing.map(quote).join(" and ")} to run on a cluster.`)
}

/** Runs before the other rules, since it finds the parts of the model that they must not trust. */
export const checkFields = (checker: Checker): void => {
  checkRepeats(checker)
  checkModel(checker)
  checkNesting(checker)
  checkParameters(checker)
  checkCluster(checker)
}
