import { create } from "@bufbuild/protobuf"
import { TimestampSchema } from "@bufbuild/protobuf/wkt"
import {
  Column,
  Computation,
  FlowStreams,
  OutputCollector,
  Pipeline,
  RuntimeContext,
  StateDescriptors,
} from "@weir/core"
import * as Effect from "effect/Effect"
import { InterestSchema } from "./gen/interest_pb.ts"
import { ProfileSchema } from "./gen/profile_pb.ts"

const user = Column.String.required

export const View = FlowStreams.typed("view", { user, topic: Column.String.required, time: Column.UnixTime.required })
export const Request = FlowStreams.typed("request", { user })
export const Recommendation = FlowStreams.typed("recommendation", { user, topic: Column.String })

// One table, as its writer and its readers see it.
export const ProfileState = StateDescriptors.externalProto("/profile", ProfileSchema)
export const JoinedProfile = StateDescriptors.externalProtoReadOnly("/profile", ProfileSchema)

/** Counts each user's views by topic. */
export const profiler = Computation.make("profiler", {
  inputs: [View],
  states: [ProfileState],

  onMessage: Effect.fnUntraced(function* (message) {
    const { topic, time } = message.payload
    const state = yield* RuntimeContext.getState(ProfileState, message)
    const profile = yield* state.getOrDefault
    const interest = profile.interests.find((each) => each.topic === topic)
    if (interest) interest.views++
    else profile.interests.push(create(InterestSchema, { topic, views: 1n }))
    if (time > (profile.lastSeen?.seconds ?? 0)) profile.lastSeen = create(TimestampSchema, { seconds: BigInt(time) })
    yield* state.set(profile)
  }),
})

/** Answers with the user's most viewed topic, or with null for a stranger. */
export const recommender = Computation.make("recommender", {
  inputs: [Request],
  outputs: [Recommendation],
  states: [JoinedProfile],

  onMessage: Effect.fnUntraced(function* (message) {
    const state = yield* RuntimeContext.getState(JoinedProfile, message)
    const { interests } = yield* state.getOrDefault
    const favourite = interests.toSorted((left, right) => Number(right.views - left.views)).at(0)
    yield* OutputCollector.addMessage(Recommendation, { user: message.payload.user, topic: favourite?.topic ?? null })
  }),
})

export default Pipeline.make("profile", {
  computations: [profiler, recommender],
  // Registered, so that their descriptors are written into the spec.
  states: [ProfileState, JoinedProfile],
})
