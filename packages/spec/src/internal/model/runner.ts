// The top level of a config file.
import * as Dynamic from "./dynamic.ts"
import { dictionary, flag, integer, text } from "./scalars.ts"
import { completed, expected, optional, recordOf, required, struct } from "./shape.ts"
import * as Static from "./static.ts"

const vanilla = struct(
  {
    enable: flag(false),
    pool: expected(optional(text())),
    worker: expected(optional(struct({ count: expected(optional(integer())) }, { open: true }))),
    controller: optional(dictionary),
  },
  { open: true },
)

const processSettings = optional(dictionary)

export const writtenRunner = struct({
  cluster_url: optional(text()),
  proxy_role: optional(text()),
  path: optional(text()),
  spec: required(Static.spec),
  dynamic_spec: Dynamic.spec,
  abort_on_unrecognized_options: flag(false),
  abort_on_specs_parseability_error: flag(false),
  set_flow_core_target: flag(true),
  vanilla: optional(vanilla),
  logging: processSettings,
  jaeger: processSettings,
  address_resolver: processSettings,
  clients_cache: processSettings,
  clients_cache_factory: processSettings,
  solomon_registry: processSettings,
  tcmalloc: processSettings,
  fiber_manager: processSettings,
  resource_tracker: processSettings,
  query_engine_config: processSettings,
  protobuf_interop: processSettings,
  error_backtrace_enricher: processSettings,
  tcp_dispatcher: processSettings,
  rpc_dispatcher: processSettings,
  grpc_dispatcher: processSettings,
  pipe_io_dispatcher: processSettings,
})

export const runner = completed(writtenRunner, (written) => ({
  ...written,
  dynamic_spec: {
    ...written.dynamic_spec,
    computations: recordOf([
      ...Object.keys(written.spec.computations).map((id) => [id, Dynamic.computation.fallback] as const),
      ...Object.entries(written.dynamic_spec.computations),
    ]),
  },
}))
