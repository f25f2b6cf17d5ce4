import { TableSchema } from "@weir/core"
import { Effect } from "effect"
import { expect, it, onTestFinished } from "vitest"
import { KafkaSource } from "../src/index.ts"

it("on Node 20, says which Node it needs", async () => {
  const { node } = process.versions
  Object.defineProperty(process.versions, "node", { value: "20.20.0" })
  onTestFinished(() => void Object.defineProperty(process.versions, "node", { value: node }))
  const source = KafkaSource.make({ connection: { brokers: [] }, topic: "hits", group: "any" })
  const opening = source.open({ schema: TableSchema.make([]), positions: new Map(), leaveOpen: false })
  await expect(Effect.runPromise(Effect.scoped(opening))).rejects.toThrow(
    "Kafka needs Node 22.22 or later, and this is Node 20.20.0.",
  )
})
