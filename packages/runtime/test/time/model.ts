// What a program must give: the rules of time, applied to one row after another, with plain lists and no store.
import { before, Line, LoopEnd, LoopStart, roundDown } from "./modelLine.ts"
import { Sorter, Step } from "./modelStep.ts"
import { PRESENT, type Program, reactInSource, type Row, type SourceSpec } from "./programs.ts"

const NOW = PRESENT + 1000

const lineOf = ({ sources, steps }: Program): Line => {
  const line = new Line()
  for (const id of [...sources.map(({ output }) => output), ...steps.flatMap(({ outputs }) => outputs)]) {
    line.results.streams[id] = []
    line.levels[id] = 0
    line.readers.set(id, [])
  }
  for (const { id, hasCode } of steps) if (hasCode) line.results.states[id] = {}
  line.fused.push(...steps.filter(({ hasCode, inputs }) => !hasCode && inputs.length === 1))
  const staged = steps.filter((step) => !line.fused.includes(step))
  const indexOfSender = (id: string): number => {
    const copied = line.fused.find(({ outputs }) => outputs.includes(id))
    return copied ? indexOfSender(copied.inputs[0]) : staged.findIndex(({ outputs }) => outputs.includes(id))
  }
  let loop: LoopStart | undefined
  let lastSender = -1
  staged.forEach((spec, index) => {
    lastSender = Math.max(lastSender, ...spec.inputs.map(indexOfSender))
    if (lastSender >= index && loop === undefined) line.nodes.push((loop = new LoopStart(line)))
    if (loop !== undefined && spec.hasCode && (spec.concurrency > 1 || spec.takesLists)) loop.takesLargeRounds = true
    const step = new Step(line, spec)
    const nodes = spec.hasCode && spec.isOrdered ? [new Sorter(line, step, spec), step] : [step]
    line.nodes.push(...nodes)
    for (const id of spec.inputs) line.readers.get(id)!.push(nodes[0])
    for (const id of spec.outputs) line.senders.set(id, step)
    if (loop === undefined || lastSender > index) return
    line.nodes.push(new LoopEnd(line, loop))
    loop = undefined
  })
  return line
}

/** All messages that a partition gives. */
const read = (line: Line, source: SourceSpec, rows: ReadonlyArray<Row>, partition: number) => {
  const states: Record<string, number> = {}
  return rows.flatMap((row, index) => {
    if (!source.hasCode) return { row, eventMillis: row[1], isSilent: false }
    const key = `queue/p${partition}`
    const reaction = reactInSource(source, `${key}:${index + 1}`, row, states[key] ?? 0)
    return line.accept(source.id, states, key, reaction) as Array<{ row: Row; eventMillis: number; isSilent: boolean }>
  })
}

/** The steps must be in the order of the plan. */
export const predict = (program: Program): Pick<Line, "results" | "calls"> => {
  const line = lineOf(program)
  const partitions = program.sources.flatMap((source) =>
    source.partitions.map((rows, index) => ({ source, messages: read(line, source, rows, index), latest: 0 })),
  )
  const withWatermarks = (send: () => void): void => {
    for (const source of program.sources) {
      const own = partitions.filter((each) => each.source === source && each.messages.length > 0)
      for (const each of own) each.latest = Math.max(each.latest, each.messages[0].eventMillis)
      const lowest = Math.min(...own.map(({ latest }) => latest - source.lateness))
      line.advance(source.output, own.length === 0 ? NOW : before(roundDown(lowest, source.resolution)))
    }
    send()
    for (const { output } of program.sources) line.advance(output, Math.ceil(line.levels[output]))
  }
  while (true) {
    const [next] = partitions
      .filter(({ messages }) => messages.length > 0)
      .sort((left, right) => left.messages[0].eventMillis - right.messages[0].eventMillis)
    withWatermarks(() => {
      const message = next?.messages.shift()
      if (message?.isSilent === false) line.send(next.source.output, message.row, message.eventMillis)
    })
    if (next === undefined) break
  }
  for (const node of line.nodes) if (node instanceof LoopStart) node.endRound()
  return line
}
