/** A pipeline config, under YTsaurus Flow's field names and with its defaults filled in. */
import type { Yson } from "@weir/yson"
import type * as Schema from "effect/Schema"
import { runner } from "./internal/model/runner.ts"
import type { TypeOf } from "./internal/model/shape.ts"
import { toSchema } from "./internal/model/toSchema.ts"

/**
 * A whole config file. Every computation of `spec` has an entry in `dynamic_spec.computations`. The schema decodes a
 * YSON value, skips unknown fields and fails on invalid ones, where `Config` reads the same model without failing.
 */
export interface RunnerConfig extends TypeOf<typeof runner> {}
export const RunnerConfig: Schema.Codec<RunnerConfig, Yson.Value> = toSchema(runner)
