// Turns a graph of streams into sources and computations. Each step runs the plain functions that follow it, and sends
// what they give to an output, or along an edge to the next step.
import type * as Computation from "../../Computation.ts"
import type { FlowStream } from "../../FlowStreams.ts"
import type { Definition } from "../computationModel.ts"
import { at, refuse } from "../failures.ts"
import { firstRepeat } from "../repeats.ts"
import { type Emit, type Operator, toComputation } from "../operators/Operator.ts"
import type { Source } from "../plan/sources.ts"
import { withArrivalOrder } from "./arrivalOrder.ts"
import { directInput, makeEdge } from "./edges.ts"
import { type InputNode, type Node, parentsOf, type StepNode, type TableLink } from "./graph.ts"
import { linkLookups } from "./lookups.ts"

export interface Compiled {
  readonly sources: ReadonlyArray<Source>
  readonly computations: ReadonlyArray<Computation.Any>
}

/** The computation that some rows are made in. */
interface Producer {
  readonly id: string
  readonly outputs: Set<FlowStream>
}

/** One step orders all inputs that state no lateness, so that none of them runs ahead of the others. */
const SORTER_ID = "sort-inputs"

const isSorted = ({ source }: InputNode): boolean => source?.timing?.lateness === "unbounded"

const inOrder = (ends: ReadonlyArray<Node>): Array<Node> => {
  const nodes = new Set<Node>()
  const visit = (node: Node): void => {
    if (nodes.has(node)) return
    parentsOf(node).forEach(visit)
    nodes.add(node)
  }
  ends.forEach(visit)
  return [...nodes]
}

const toAll = (emits: ReadonlyArray<Emit>): Emit | undefined =>
  emits.length <= 1 ? emits[0] : (call, row, time) => emits.forEach((emit) => emit(call, row, time))

const refuseRepeats = (what: string, ids: ReadonlyArray<string>, advice: string): void => {
  const repeated = firstRepeat(ids)
  if (repeated !== undefined) refuse(`Two ${what} are called "${repeated}". ${advice}`)
}

const stateByKey = ({ parents, spreads, looksUp }: StepNode): Computation.Any["stateByKey"] => {
  if (spreads || looksUp) return "none"
  return parents[0].key.some(({ path }) => path.length === 0) ? "all" : undefined
}

class Compiler {
  readonly #nodes: ReadonlyArray<Node>
  readonly #inputs: ReadonlyArray<InputNode>
  readonly #ids = new Map<StepNode, string>()
  readonly #links: ReadonlyMap<StepNode, TableLink>
  /** For each parent of each step: the streams that bring its rows, with the function that sends to an edge. */
  readonly #streams = new Map<
    StepNode["parents"][number],
    Map<FlowStream | Producer, { stream: FlowStream; emit?: Emit }>
  >()

  constructor(pipelineName: string, ends: ReadonlyArray<Node>) {
    this.#nodes = inOrder(ends)
    this.#inputs = this.#nodes.filter((node) => node.kind === "input")
    let unnamed = 0
    for (const step of this.#nodes.filter((node) => node.kind === "step")) {
      this.#ids.set(step, step.id ?? `step-${++unnamed}`)
      const read = new Set<string>()
      for (const parent of step.parents) {
        const input = directInput(step, parent)
        // A step can read a stream only once, so a join of a stream with itself needs an edge.
        const isDirect = input !== undefined && !isSorted(input) && !read.has(input.stream.id)
        if (isDirect) read.add(input.stream.id)
        this.#streams.set(parent, new Map(isDirect ? [[input.stream, { stream: input.stream }]] : []))
      }
    }
    refuseRepeats("steps", [...this.#ids.values()], "Each needs an id of its own.")
    refuseRepeats(
      "inputs",
      this.#inputs.flatMap(({ source }) => source?.id ?? []),
      "Declare the input once, and reuse that value.",
    )
    const outputIds = this.#nodes.flatMap((node) => (node.kind === "output" ? [node.stream.id] : []))
    refuseRepeats("outputs", outputIds, "Merge their streams first.")
    this.#links = linkLookups(pipelineName, [...this.#ids.keys()])
  }

  compile(): Compiled {
    const sorted = this.#inputs.filter(isSorted)
    const readers = [
      ...(sorted.length > 0 ? this.#reader(SORTER_ID, sorted, "eventTime") : []),
      ...[...new Set(this.#inputs.filter((input) => !isSorted(input)).map(({ stream }) => stream.id))].flatMap((id) =>
        this.#reader(
          `${id}-steps`,
          this.#inputs.filter(({ stream }) => stream.id === id),
          undefined,
        ),
      ),
    ]
    // A step's inputs are known only once all steps before it are connected.
    const connected = [...this.#ids].map(([step, id]) => {
      const producer = { id, outputs: new Set<FlowStream>() }
      return { step, producer, emit: this.#emitterOf(step, producer) }
    })
    for (const [lookup, { writer, waits }] of this.#links) {
      // Nothing is sent along this edge. It only brings the writer's watermark.
      if (waits) this.#addEdge(lookup, lookup.parents[0], connected.find(({ step }) => step === writer)!.producer)
    }
    const steps = connected.map(({ step, producer: { id, outputs }, emit }) => {
      const streams = step.parents.map((parent) => [...this.#streams.get(parent)!.values()].map(({ stream }) => stream))
      const placement = { id, inputs: streams.flat(), outputs: [...outputs], key: step.keyColumns }
      const streamIds = streams.map((each) => each.map((stream) => stream.id))
      const built = at(`Step "${id}"`, () => step.build({ placement, streamIds, emit, link: this.#links.get(step) }))
      const computation = {
        ...built,
        stateByKey: stateByKey(step),
        definition: step.definition as Definition | undefined,
      }
      const isInexact = step.usesTime && step.parents.some(({ node }) => node.timing === "seconds")
      const notOnFlow =
        "it reads the output of a computation, whose event times Flow cuts to whole seconds. Make that computation a DataStream.process"
      return isInexact ? { ...computation, notOnFlow } : computation
    })
    const computations = withArrivalOrder([...readers, ...steps], this.#ids)
    return { sources: this.#inputs.flatMap(({ source }) => source ?? []), computations }
  }

  /** The computation that runs the functions which follow these inputs, if any do. */
  #reader(id: string, inputs: ReadonlyArray<InputNode>, order: Operator["order"]): Array<Computation.Any> {
    const producer = { id, outputs: new Set<FlowStream>() }
    const streams = new Map(inputs.map(({ stream }) => [stream.id, stream]))
    const emitterFor = (streamId: string): Emit | undefined =>
      toAll(
        inputs
          .filter(({ stream }) => stream.id === streamId)
          .flatMap((input) => this.#emitterOf(input, producer) ?? []),
      )
    const emits = new Map([...streams.keys()].map((streamId) => [streamId, emitterFor(streamId)]))
    if (producer.outputs.size === 0) return []
    const operator: Operator = {
      states: [],
      isPure: true,
      order,
      notOnFlow: order && "it sorts the inputs that have no `lateness`. Give each input a `lateness`",
      onMessage: (call, { streamId, payload }) => emits.get(streamId)?.(call, payload, call.time),
    }
    return [
      toComputation(operator, { id, inputs: [...streams.values()], outputs: [...producer.outputs], key: undefined }),
    ]
  }

  /** The function that takes a node's rows to all that follow it, inside one producer. */
  #emitterOf(node: Node, producer: Producer): Emit | undefined {
    const emits = this.#nodes.flatMap((child): Array<Emit> => {
      if (child.kind === "step") {
        return child.parents.flatMap((parent) => (parent.node === node ? this.#edgeTo(child, parent, producer) : []))
      }
      return parentsOf(child).flatMap((parent): Array<Emit> => {
        if (parent !== node) return []
        const next = this.#emitterOf(child, producer)
        const following = next === undefined ? [] : [(child.kind === "fused" && child.connect?.(next)) || next]
        if (child.kind !== "output") return following
        producer.outputs.add(child.stream)
        return [(call, row, time) => call.send(child.stream, row, time), ...following]
      })
    })
    return toAll(emits)
  }

  #edgeTo(step: StepNode, parent: StepNode["parents"][number], producer: Producer): Array<Emit> {
    const streams = this.#streams.get(parent)!
    if ([...streams.values()].some(({ emit }) => emit === undefined)) return []
    return [this.#addEdge(step, parent, producer)]
  }

  /** Gives the function that sends along the edge. */
  #addEdge(step: StepNode, parent: StepNode["parents"][number], producer: Producer): Emit {
    const streams = this.#streams.get(parent)!
    if (!streams.has(producer)) {
      const side = step.parents.length === 1 ? "" : parent === step.parents[0] ? "-left" : "-right"
      streams.set(producer, makeEdge(`${producer.id}-to-${this.#ids.get(step)}${side}`, step, parent))
    }
    const { stream, emit } = streams.get(producer)!
    producer.outputs.add(stream)
    return emit!
  }
}

/** `ends` are outputs, and steps that are there for their tables. Throws `IllegalArgument`. */
export const compile = (pipelineName: string, ends: ReadonlyArray<Node>): Compiled => {
  const loose = ends.findIndex((node) => node.kind === "input" || node.kind === "fused")
  if (loose >= 0)
    refuse(
      `The rows of outputs[${loose}] go nowhere. End it with DataStream.output, or with a step that keeps a table.`,
    )
  return new Compiler(pipelineName, ends).compile()
}
