// The commands and their flags. Each command's code is loaded only when it runs, which keeps start-up short.
import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import * as Effect from "effect/Effect"
import type * as Option from "effect/Option"

const lazily =
  <Options, E>(load: () => Promise<(options: Options) => Effect.Effect<unknown, E>>) =>
  (options: Options): Effect.Effect<void, E> =>
    Effect.asVoid(Effect.flatMap(Effect.promise(load), (command) => command(options)))

const toggle = (name: string, description: string): Flag.Flag<boolean> =>
  Flag.Boolean(name).pipe(Flag.withDescription(description), Flag.withDefault(false))

const text = (name: string, metavar: string, description: string): Flag.Flag<string> =>
  Flag.String(name).pipe(Flag.withMetavar(metavar), Flag.withDescription(description))

const positive = (name: string, description: string): Flag.Flag<number> =>
  Flag.Int(name).pipe(
    Flag.withDescription(description),
    Flag.filter(
      (value) => value > 0,
      () => "a number above 0",
    ),
  )

const argument = (name: string, description: string): Argument.Argument<string> =>
  Argument.String(name).pipe(Argument.withDescription(description))

const dir = argument("DIR", "A folder with pipeline.ts (or .js) and pipeline.yson")
const specFile = argument("FILE", "A pipeline config")
const path = argument("PATH", "A table's path, as in the spec")
const spec = text("spec", "FILE", "The config to use in place of DIR/pipeline.yson").pipe(Flag.optional)
const store = text(
  "store",
  "STORE",
  "A SQLite file, memory:, postgres://HOST/DATABASE or yt://PROXY (default: weir.db)",
).pipe(Flag.withDefault("weir.db"))
const jsonRows = (name: string, what: string): Argument.Argument<ReadonlyArray<string>> =>
  argument(name, `${what}, as a JSON object`).pipe(Argument.atLeast(1))

const perInput = (name: string, metavar: string, description: string): Flag.Flag<ReadonlyArray<string>> =>
  text(name, metavar, description).pipe(Flag.atLeast(0))

const readingFlags = {
  format: perInput("format", "FORMAT", "jsonl, csv, tsv or yson, for standard input or a file with another extension"),
  encoding: perInput("encoding", "NAME", "Such as windows-1252; or bytes, to keep what is not UTF-8"),
  decimal: perInput("decimal", "MARK", "point or comma: what 1,234 and 1.234 mean"),
  dateOrder: perInput("date-order", "ORDER", "dmy or mdy: what 01/02/2024 means"),
  timeUnit: perInput("time-unit", "UNIT", "s, ms or us: read dates in integer columns as Unix time"),
  headerLine: perInput("header-line", "N", "The line that names the columns"),
  trim: toggle("trim", "Drop the spaces around the fields of CSV and TSV"),
}

const runFlags = {
  dir,
  spec,
  store,
  createTables: toggle("create-tables", "Create the state tables that are missing"),
  leaveOpen: toggle("leave-open", "More input will come: the end of a file moves no watermark"),
  input: text(
    "input",
    "STREAM=FILE",
    "Read a stream from a .jsonl, .csv, .tsv or .yson file, from -, or from kafka://HOST/TOPIC; repeatable",
  ).pipe(Flag.atLeast(0)),
  output: text("output", "STREAM=FILE", "Write a stream to such a file or topic; repeatable").pipe(Flag.atLeast(0)),
  follow: toggle("follow", "Wait for more rows at the end of each input file; implies --leave-open"),
  share: toggle("share", "Share the partitions with other instances on the same store"),
  ...readingFlags,
  batchSize: positive("batch-size", "Replace every max_rows_per_batch").pipe(Flag.optional),
  badRows: Flag.Literals("bad-rows", ["stop", "dead-letter"]).pipe(
    Flag.withDescription("What becomes of a row that cannot be read, or has a bad event time (default: stop)"),
    Flag.withDefault("stop"),
  ),
  futureLimit: text("future-limit", "DURATION", "How far an event time may be ahead of the clock (default: 1d)").pipe(
    Flag.optional,
  ),
}

const run = Command.make(
  "run",
  runFlags,
  lazily(async () => (await import("./commands/run.ts")).run),
).pipe(Command.withDescription("Run a pipeline. Run again, it resumes"))

const simulate = Command.make(
  "simulate",
  {
    dir,
    spec,
    input: text("input", "STREAM=FILE", "Read a stream from a .jsonl, .csv, .tsv or .yson file, or -; repeatable").pipe(
      Flag.atLeast(0),
    ),
    ...readingFlags,
    table: text("table", "PATH=FILE", "Fill a state table first, such as a joined one; repeatable").pipe(
      Flag.atLeast(0),
    ),
    seeds: positive("seeds", "How many seeds to run (default: 100)").pipe(Flag.optional),
    seed: positive("seed", "Run this seed and print its trace; with --seeds, begin at it").pipe(Flag.optional),
    scheduleIndependent: toggle("schedule-independent", "Also require the result of a plain run from every seed"),
  },
  lazily(async () => (await import("./commands/simulate.ts")).simulate),
).pipe(Command.withDescription("Run a pipeline under simulated faults, and check that nothing is lost or repeated"))

const companion = Command.make(
  "companion",
  {
    dir,
    host: text("host", "ADDRESS", "Where to listen (default: WEIR_COMPANION_HOST, or 127.0.0.1)").pipe(Flag.optional),
  },
  lazily(async () => (await import("./commands/companion.ts")).companion),
).pipe(Command.withDescription("Serve a pipeline to a Flow worker, as YT_FLOW_COMPANION_CONFIG says"))

const letterCommands = () => import("./commands/deadLetters.ts")
const letterIds = positive("id", "Only this dead letter; repeatable").pipe(Flag.atLeast(0))

const letterGroup = Command.make("dead-letters").pipe(
  Command.withDescription("List, replay or drop the inputs that a pipeline has set aside"),
  Command.withSubcommands([
    Command.make(
      "list",
      { dir, store },
      lazily(async () => (await letterCommands()).list),
    ).pipe(Command.withDescription("Print them as JSON Lines, oldest first")),
    Command.make(
      "replay",
      { ...runFlags, id: letterIds, row: text("row", "JSON", "A mended row for the one --id").pipe(Flag.optional) },
      lazily(async () => (await letterCommands()).replay),
    ).pipe(Command.withDescription("Handle them again, and go on as `weir run` does")),
    Command.make(
      "drop",
      { dir, store, id: letterIds, all: toggle("all", "Drop every one") },
      lazily(async () => (await letterCommands()).drop),
    ).pipe(Command.withDescription("Delete them for good")),
  ]),
)

const optional = (name: string, metavar: string, description: string): Flag.Flag<Option.Option<string>> =>
  text(name, metavar, description).pipe(
    Flag.filter(
      (value) => value !== "",
      () => "some text",
    ),
    Flag.optional,
  )

const deploy = Command.make(
  "deploy",
  {
    dir,
    serverFlags: argument("FLAG", "After --, flags for flow_server").pipe(Argument.atLeast(0)),
    spec: Flag.withAlias(spec, "config"),
    cluster: optional("cluster", "URL", "Replace cluster_url"),
    path: optional("path", "PATH", "Replace path, where the pipeline object is"),
    pool: optional("pool", "POOL", "Replace vanilla.pool"),
    workers: positive("workers", "Replace vanilla.worker.count").pipe(Flag.optional),
    image: optional("image", "IMAGE", "Run in this Docker image, which has Node"),
    node: optional("node", "FILE", "The Node to ship (default: this one), or with --image its path there"),
    flowBin: optional("flow-bin", "FILE", "The flow_server program (default: YT_FLOW_BIN)"),
    dryRun: toggle("dry-run", "Write the bundle and the config, and stop"),
    out: optional("out", "FOLDER", "Where to keep them (default with --dry-run: weir-deploy)"),
  },
  lazily(async () => (await import("./commands/deploy.ts")).deploy),
).pipe(Command.withDescription("Bundle a pipeline, and launch it on a Flow cluster"))

const specCommands = () => import("./commands/spec.ts")

const specGroup = Command.make("spec").pipe(
  Command.withDescription("Show or check a pipeline config"),
  Command.withSubcommands([
    Command.make(
      "show",
      {
        file: specFile,
        pipeline: text("pipeline", "DIR", "Write in the stream schemas and protobuf descriptors of this code").pipe(
          Flag.optional,
        ),
        json: toggle("json", "Print JSON instead of YSON"),
        defaults: toggle("defaults", "Print JSON, with the defaults filled in"),
      },
      lazily(async () => (await specCommands()).show),
    ).pipe(Command.withDescription("Print the config as it is loaded")),
    Command.make(
      "check",
      { file: specFile, pipeline: text("pipeline", "DIR", "Hold this pipeline's code against it").pipe(Flag.optional) },
      lazily(async () => (await specCommands()).check),
    ).pipe(Command.withDescription("List every problem; exit with 1 if any is an error")),
  ]),
)

const tableCommands = () => import("./commands/table.ts")

const tableGroup = Command.make("table").pipe(
  Command.withDescription("Create, read and edit state tables"),
  Command.withSubcommands([
    Command.make(
      "create",
      { dir, spec, store },
      lazily(async () => (await import("./commands/createTables.ts")).create),
    ).pipe(Command.withDescription("Create the tables that a pipeline declares")),
    Command.make(
      "migrate",
      { dir, spec, store, dryRun: toggle("dry-run", "Only say what would be added") },
      lazily(async () => (await import("./commands/migrate.ts")).migrate),
    ).pipe(Command.withDescription("Add the value columns that a pipeline's states have gained")),
    Command.make(
      "define",
      { path, schema: argument("SCHEMA", "A YSON list of columns, with sort_order on those of the key"), store },
      lazily(async () => (await import("./commands/createTables.ts")).define),
    ).pipe(Command.withDescription("Create one table with a schema of your own")),
    Command.make(
      "list",
      { store },
      lazily(async () => (await tableCommands()).list),
    ).pipe(Command.withDescription("List the tables and their columns")),
    Command.make(
      "scan",
      { path, store, limit: positive("limit", "Print at most this many rows").pipe(Flag.withDefault(Infinity)) },
      lazily(async () => (await tableCommands()).scan),
    ).pipe(Command.withDescription("Print all rows as JSON Lines, in key order")),
    Command.make(
      "get",
      { path, keys: jsonRows("KEY", "The key columns"), store },
      lazily(async () => (await tableCommands()).get),
    ).pipe(Command.withDescription("Print the rows of some keys; exit with 1 if one has none")),
    Command.make(
      "put",
      { path, rows: jsonRows("ROW", "Key and value columns"), store },
      lazily(async () => (await tableCommands()).put),
    ).pipe(Command.withDescription("Write whole rows; a column that is left out becomes null")),
    Command.make(
      "delete",
      { path, keys: jsonRows("KEY", "The key columns"), store },
      lazily(async () => (await tableCommands()).remove),
    ).pipe(Command.withDescription("Delete the rows of some keys")),
    Command.make(
      "import",
      {
        path,
        file: argument("FILE", "A .jsonl, .csv, .tsv or .yson file, or - for standard input"),
        store,
        ...readingFlags,
      },
      lazily(async () => (await tableCommands()).importFile),
    ).pipe(Command.withDescription("Write every row of a file")),
  ]),
)

const hash = Command.make(
  "hash",
  { values: argument("VALUE", `YSON text, such as '"abc"', 42u, %true or '#'`).pipe(Argument.atLeast(0)) },
  lazily(async () => (await import("./commands/hash.ts")).hash),
).pipe(Command.withDescription("Print farm_hash(VALUE, ...)"))

const demo = Command.make(
  "demo",
  { events: positive("events", "How many events to generate").pipe(Flag.withDefault(400_000)) },
  lazily(async () => (await import("./commands/demo.ts")).demo),
).pipe(Command.withDescription("Run the wait-click join on generated traffic, in ./weir-demo"))

export const weir = Command.make("weir").pipe(
  Command.withDescription("Keyed, stateful, exactly-once stream processing"),
  Command.withSubcommands([run, simulate, deploy, companion, specGroup, tableGroup, letterGroup, hash, demo]),
)
