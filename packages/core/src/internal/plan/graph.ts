// Checks how the streams that the code declares connect its sources and computations.
import type * as Pipeline from "../../Pipeline.ts"
import * as Names from "../../unstable/Names.ts"
import type * as Plan from "../../unstable/Plan.ts"
import { sourceStepId } from "./sources.ts"

/** Why some stream does not have exactly one producer. */
export const producerProblems = ({ sources = [], computations }: Pipeline.Any): Array<string> => {
  const problems: Array<string> = []
  const producers = new Map<string, string>()
  const claim = (id: string, producer: string): void => {
    const other = producers.get(id)
    if (other)
      problems.push(`The stream "${id}" comes from both ${other} and ${producer}. Give each a stream of its own.`)
    producers.set(id, producer)
  }
  for (const { id } of sources) claim(id, "a source")
  for (const code of computations) for (const { id } of code.outputs) claim(id, `"${code.id}"`)
  for (const code of computations) {
    for (const { id } of code.inputs.filter((input) => !producers.has(input.id))) {
      const likely = Names.closest(id, producers.keys())
      const advice = likely ? `Did you mean "${likely}"?` : "Add it to `sources` in Pipeline.make."
      problems.push(`"${code.id}" reads "${id}", which no source or computation produces. ${advice}`)
    }
    const namesake = sources.find(({ id }) => sourceStepId(id) === code.id)
    if (namesake)
      problems.push(`The id "${code.id}" is taken by the step that reads "${namesake.id}". Rename the computation.`)
  }
  return problems
}

/** A route by which a stream's watermark would wait for itself, if there is one. */
export const findCycle = (steps: ReadonlyArray<Plan.Step>): Array<string> | undefined => {
  const parents = new Map(
    steps.flatMap((step) => {
      const globalId = (id: string): string =>
        step.outputs.has(id) || (step.inputs.has(id) && !step.source) ? id : `${step.id}/${id}`
      return [...step.dependencies].map(
        ([id, ids]) => [globalId(id), ids.filter((each) => each !== id).map(globalId)] as const,
      )
    }),
  )
  const finished = new Set<string>()
  const search = (id: string, route: Array<string>): Array<string> | undefined => {
    if (route.includes(id)) return [id, ...route.slice(0, route.indexOf(id) + 1)]
    if (finished.has(id)) return undefined
    for (const parent of parents.get(id) ?? []) {
      const cycle = search(parent, [id, ...route])
      if (cycle) return cycle
    }
    finished.add(id)
    return undefined
  }
  return [...parents.keys()].reduce<Array<string> | undefined>((cycle, id) => cycle ?? search(id, []), undefined)
}
