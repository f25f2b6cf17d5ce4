// In a folder of its own, since it needs a dependency of this package.
import { create } from "@bufbuild/protobuf"
import { type Api, ApiSchema, DurationSchema } from "@bufbuild/protobuf/wkt"
import * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import { type Keyed, RuntimeContext, StateDescriptors } from "../../../src/index.ts"
import { exactly } from "../support.ts"

declare const keyed: Keyed

void Effect.gen(function* () {
  const profile = yield* RuntimeContext.getState(StateDescriptors.externalProto("/profile", ApiSchema), keyed)
  const joined = yield* RuntimeContext.getState(StateDescriptors.externalProtoReadOnly("/joined", ApiSchema), keyed)
  const internal = yield* RuntimeContext.getState(StateDescriptors.protobuf("internal", ApiSchema), keyed)

  exactly<Api>()(yield* profile.update((value) => ({ ...value, name: "a" })))
  exactly<Option.Option<Api>>()(yield* joined.get)
  exactly<Api>()(yield* internal.readOnly.getOrDefault)

  void [profile.set(create(ApiSchema)), profile.clear]
  // @ts-expect-error It is another message.
  void profile.set(create(DurationSchema))
  // @ts-expect-error External state has no views.
  void profile.readOnly
  // @ts-expect-error A joiner only reads.
  void joined.set
  // @ts-expect-error A joiner only reads.
  void joined.update
  // @ts-expect-error A joiner only reads.
  void joined.clear
})

// @ts-expect-error The name lacks its slash.
StateDescriptors.externalProto("profile", ApiSchema)
