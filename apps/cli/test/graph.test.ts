import { describe, expect, it } from "@effect/vitest"
import { Config } from "@weir/spec"
import * as Effect from "effect/Effect"
import * as fc from "fast-check"
import { graphOf } from "../src/graph/graphOf.ts"
import { toMermaid } from "../src/graph/mermaid.ts"
import { totalsFiles } from "./totals.ts"
import { lines, workspace } from "./weir.ts"

const arrows = (yson: string): Array<string> => {
  const { nodes, edges } = graphOf(Effect.runSync(Config.parse(yson)))
  const names = new Map(nodes.map(({ id, kind, name }) => [id, `${kind} ${name}`]))
  return edges.map(({ from, to, kind }) => `${names.get(from)} ${kind} ${names.get(to)}`)
}

const declaration = (name: string): string =>
  toMermaid({ nodes: [{ id: "n0", kind: "computation", name, detail: "" }], edges: [] })[1]

describe("weir spec graph", () => {
  it("prints a flowchart, with the columns that the code declares", async () => {
    const mermaid = await workspace(totalsFiles()).ok("spec", "graph", "app/pipeline.yson", "--pipeline", "app")
    expect(lines(mermaid).map((line) => line.trim())).toEqual([
      "flowchart LR",
      'n0["reader<br>passthrough"]',
      'n1[/"queue<br>TQueueSource"/]',
      'n2(["payment<br>user, amount"])',
      'n3["add<br>by user"]',
      'n4(["total<br>user, total"])',
      'n5[("//shop/spent<br>total")]',
      "n1 --> n0",
      "n0 --> n2",
      "n2 --> n3",
      "n3 --> n4",
      "n3 <-.-> n5",
    ])
  })

  it("draws timers, visitors and sinks, and joins a table that another computation owns", () => {
    const config = `computations = {
      a = {
        computation_class_name = A; output_stream_ids = [a]; timer_streams = {a = {}}; key_visitor_streams = {sweep = {}};
        external_state_managers = {"/s" = {parameters = {path = "//t"}}}; parameters = {internal_states = [seen]};
        sinks = {out = {sink_class_name = S; input_stream_ids = [a]}};
      };
      b = {
        computation_class_name = B; input_stream_ids = [a];
        external_state_joiners = {"/j" = {parameters = {path = "<cluster=x>//t"}}};
        state_joiners = {"/k" = {computation_id = a; state_name = "/seen"}};
      };
    }`
    expect(arrows(config)).toEqual([
      "computation a flow stream a",
      "computation a owns timer a",
      "visitor sweep flow computation a",
      "computation a owns table //t",
      "computation a owns table seen",
      "stream a flow sink out",
      "stream a flow computation b",
      "table //t joins computation b",
      "table seen joins computation b",
    ])
    expect(graphOf(Effect.runSync(Config.parse(config))).nodes.filter(({ kind }) => kind === "table")).toHaveLength(2)
  })

  it("keeps any name as text", () => {
    const pieces = fc.constantFrom(
      '"',
      "<b>",
      "%%{init}%%",
      "`",
      "_",
      "\n",
      "#35;",
      "direction TB",
      " ",
      "a",
      "я",
      "😀",
    )
    fc.assert(
      fc.property(fc.string({ unit: pieces, minLength: 1 }), (name) => {
        const label = /^ {2}n0\["((?:[\p{L}\p{N}/,_. -]|#\d+;)+)"\]$/u.exec(declaration(name))![1]
        expect(label).not.toContain("direction ")
        expect(label.replaceAll(/#(\d+);/g, (_, code) => String.fromCodePoint(Number(code)))).toBe(name)
      }),
    )
  })
})
