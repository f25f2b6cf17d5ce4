// The parameters of Flow's computations, state managers, joiners and resources.
import type { ComputationClass } from "../../unstable/Classes.ts"
import { COMPUTATIONS } from "../classNames.ts"
import { cache } from "../model/dynamic.ts"
import { atLeast, duration, flag, integer, names, oneOf, richPath, size, text, where } from "../model/scalars.ts"
import { expected, type Fields, list, optional, record, required, struct } from "../model/shape.ts"
import { anyParameters, type KnownClass, named, opaque, type Registry, registry } from "./class.ts"

const FAMILY_PARAMETERS: Record<ComputationClass["family"], Fields> = {
  transform: { processing_mode: oneOf("exactly_once", "at_least_once_consistent") },
  swiftMap: { allow_batching_with_relaxed_guarantees: flag() },
  swiftSource: {},
  transformSource: named("processing_mode"),
}

const companionParameters = {
  internal_states: list(where(text(), 'a name with no leading "/"', (name) => name !== "" && !name.startsWith("/"))),
  function_ids: optional(
    where(list(text()), "one id or more, with no repeats", (ids) => ids.length > 0 && new Set(ids).size === ids.length),
  ),
}

const partitioning = {
  desired_partition_count: size(),
  min_partition_count: size(),
  max_partition_count: size(),
  ...named(
    "sink_channel_multiplier",
    "desired_average_partition_cpu_load",
    "desired_average_partition_memory_used",
    "desired_average_partition_messages_per_second",
    "desired_average_partition_bytes_per_second",
    "desired_average_partition_timer_count",
    "allowed_partition_count_deviation",
    "partition_count_double_delay",
    "partition_count_half_delay",
    "max_read_window",
  ),
}

// A companion hands its parameters on to user code, so any other key is the user's own.
const computation = ({ family, companion }: ComputationClass): KnownClass => ({
  parameters: struct(
    {
      ...named("weight_multiplier", "interrupting_weight_multiplier"),
      ...FAMILY_PARAMETERS[family],
      ...(companion && companionParameters),
    },
    { open: companion },
  ),
  dynamic: struct(partitioning, { open: companion }),
})

export const computations: Registry = new Map([...COMPUTATIONS].map(([name, kind]) => [name, computation(kind)]))

export const managers = registry({
  TSimpleExternalStateManager: {
    parameters: struct({ path: required(richPath) }),
    dynamic: struct({}),
    writes: ["path"],
  },
  "NProfileState::TProfileStateManager": {
    parameters: struct({ path: required(richPath) }, { open: true }),
    dynamic: anyParameters,
    writes: ["path"],
  },
})

// `miss_ttl` is Weir's own.
const joinerCache = struct({ cache: struct({ ...cache.fields, miss_ttl: duration() }) })

export const joiners = registry({
  TSimpleExternalStateJoiner: { parameters: struct({ path: expected(richPath) }), dynamic: joinerCache },
  "NProfileState::TProfileStateJoiner": {
    parameters: struct({ path: expected(richPath) }, { open: true }),
    dynamic: joinerCache,
  },
  TStaticTableKeyVisitorJoiner: {
    parameters: struct({ path: expected(richPath), unavailable_source_policy: oneOf("retry", "mark_unreadable") }),
    dynamic: struct({ read_attempts: atLeast(1, integer(3)), unavailable_source_backoff: duration() }),
  },
})

const companionManager = {
  entrypoint: struct({ executable: text(), args: names, env: record(text()) }),
  timeout: duration(),
  health_check_interval: duration(),
  startup_grace_period: duration(),
  restart_delay: duration(),
  metrics_collection_interval: duration(),
  job_reconciliation_period: duration(),
  ...named("backoff", "init_backoff"),
}

const resource = (fields: Fields): KnownClass => ({ parameters: struct(fields), dynamic: anyParameters })

export const resources = registry({
  "NCompanion::TCompanionManager": resource(companionManager),
  "NCompanion::TJavaCompanionManager": resource({
    ...companionManager,
    jdk_bin_path: text(),
    classpath: text(),
    main_class: text(),
  }),
  "NCompanion::TCompanionResource": opaque,
  TKafkaClient: resource({
    bootstrap_servers: expected(text()),
    security_protocol: text(),
    sasl_mechanism: text(),
    sasl_username: text(),
    sasl_password_env: text(),
    ssl_ca_location: text(),
    extra_config: where(
      record(text()),
      'settings other than "group.id" and "bootstrap.servers", which the connector sets',
      (settings) => !("group.id" in settings || "bootstrap.servers" in settings),
    ),
  }),
  TYTClientFactory: opaque,
  TYTHedgingClient: opaque,
  TStaticTableExportWriterResource: opaque,
})
