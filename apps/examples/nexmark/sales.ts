// What the queries about winning bids share.
import { DataStream, OutputCollector } from "@weir/core"
import { DateTime, Effect, Option, Schema } from "effect"
import { auctions, bids } from "./inputs.ts"

/** Each bid that is made while its auction is open, as `left`, with that auction as `right`. */
export const validBids = bids.pipe(
  DataStream.keyBy("auction"),
  // A bid finds its auction only if that has opened by then.
  DataStream.joinAsOf("offers", auctions.pipe(DataStream.keyBy("id"))),
  DataStream.filter(({ left, right }) => DateTime.isLessThanOrEqualTo(left.dateTime, right.expires)),
)

const Sale = Schema.Struct({ seller: Schema.Int, category: Schema.Int, price: Schema.Int })

/** The winning price of each auction that has a valid bid, once it has closed. */
export const sales = validBids.pipe(
  DataStream.keyBy("left.auction"),
  DataStream.process("open_auctions", {
    state: Sale,
    output: Sale,
    onMessage: Effect.fnUntraced(function* ({ payload: { left: bid, right: auction } }, { state }) {
      const best = yield* state.get
      // A bid at the very time of `expires` still counts.
      if (Option.isNone(best)) yield* OutputCollector.addTimer({ triggerMillis: auction.expires.epochMilliseconds + 1 })
      else if (best.value.price >= bid.price) return
      yield* state.set({ seller: auction.seller, category: auction.category, price: bid.price })
    }),
    onTimer: Effect.fnUntraced(function* (_, { state, emit }) {
      yield* emit(Option.getOrThrow(yield* state.get))
      yield* state.clear
    }),
  }),
)
