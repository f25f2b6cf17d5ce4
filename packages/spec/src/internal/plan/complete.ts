// Writes into a config what only the code knows.
import { create, type DescFile, type DescMessage, toBinary } from "@bufbuild/protobuf"
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt"
import { type Pipeline, TableSchema } from "@weir/core"
import type { Plan } from "@weir/core/unstable"
import { ByteString, Yson } from "@weir/yson"
import type { Config } from "../../Config.ts"
import { keepingAttributes, valueAt } from "../paths.ts"
import { declaration } from "./declarations.ts"

/** The message's file and all that it imports, each after its own imports. */
const descriptorSet = (message: DescMessage): Uint8Array => {
  const files = new Map<string, DescFile>()
  const add = (file: DescFile): void => {
    if (files.has(file.proto.name)) return
    file.dependencies.forEach(add)
    files.set(file.proto.name, file)
  }
  add(message.file)
  const set = create(FileDescriptorSetSchema, { file: [...files.values()].map((file) => file.proto) })
  return toBinary(FileDescriptorSetSchema, set)
}

const withValue = (
  node: Yson.Value | undefined,
  path: ReadonlyArray<string | number>,
  value: Yson.Value,
): Yson.Value => {
  if (path.length === 0) return value
  const bare = Yson.withoutAttributes(node ?? null)
  const map = new Map(Yson.isMap(bare) ? bare : [])
  map.set(String(path[0]), withValue(map.get(String(path[0])), path.slice(1), value))
  return keepingAttributes(node, map)
}

export const completeDocument = (
  pipeline: Pipeline.Any,
  config: Config,
  steps: ReadonlyArray<Plan.Step>,
): Yson.Dictionary => {
  let document: Yson.Value = config.document
  const fillIn = (path: ReadonlyArray<string | number>, value: Yson.Value): void => {
    if (valueAt(document, path) === undefined) document = withValue(document, path, value)
  }
  for (const [id, schema] of steps.flatMap((step) => [...step.outputs])) {
    fillIn(["spec", "streams", id, "schema"], TableSchema.toYson(schema))
  }
  for (const { kind, computationId, stateName, messageType } of steps.flatMap((step) => step.tables)) {
    const type = pipeline.states.find(
      (state) => state.name === stateName && state.messageType?.typeName === messageType,
    )?.messageType
    const parameters = ["spec", "computations", computationId, ...declaration(kind, stateName), "parameters"]
    // As in Flow, a layout that the user has written stays as it is.
    if (type === undefined || valueAt(document, [...parameters, "layout"]) !== undefined) continue
    fillIn([...parameters, "descriptor_layout", "message_name"], type.typeName)
    fillIn([...parameters, "descriptor_layout", "descriptor_set"], ByteString.fromBytes(descriptorSet(type)))
  }
  return document as Yson.Dictionary
}
