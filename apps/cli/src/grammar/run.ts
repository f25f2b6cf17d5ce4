import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import { dir, isNew, lazily, optional, positive, readingFlags, spec, store, text, toggle } from "./parts.ts"

const monitorFlags = {
  ui: toggle("ui", "Serve a page with the pipeline's graph, rates and state"),
  listen: optional(
    "listen",
    "[HOST:]PORT",
    "Serve /metrics, /healthz and /readyz here, and with --ui the page (default with --ui: 127.0.0.1:4680)",
  ),
  allowHost: text("allow-host", "NAME", "A host name that the server accepts in requests; repeatable").pipe(
    Flag.atLeast(0),
  ),
  otlp: optional("otlp", "URL", "Send spans to this OpenTelemetry collector (default: OTEL_EXPORTER_OTLP_ENDPOINT)"),
  // `terminal.ts` has acted on it before the parser runs.
  logFormat: Flag.Literals("log-format", ["text", "json"]).pipe(
    Flag.withDescription("With json, every line on standard error is a JSON object (default: text)"),
    Flag.withDefault("text"),
  ),
}

export const runFlags = {
  dir,
  spec,
  store,
  createTables: toggle("create-tables", "Create the state tables that are missing"),
  isNew,
  leaveOpen: toggle("leave-open", "More input will come: the end of a file moves no watermark"),
  input: text(
    "input",
    "STREAM=FILE",
    "Read a stream from a .jsonl, .json, .csv, .tsv, .yson, .txt, .log or .parquet file, from -, from kafka://HOST/TOPIC or from inbox:; repeatable",
  ).pipe(Flag.atLeast(0)),
  output: text(
    "output",
    "STREAM=FILE",
    "Write a stream to such a file or topic, to table://PATH, or to a webhook's URL; repeatable",
  ).pipe(Flag.atLeast(0)),
  follow: toggle("follow", "Wait for more rows at the end of each input file; implies --leave-open"),
  share: toggle("share", "Share the partitions with other instances on the same store"),
  standby: toggle("standby", "Wait while another instance runs the pipeline, and take over if it stops"),
  ...readingFlags,
  batchSize: positive("batch-size", "The most rows in a batch (default: 1000, or as the config says)").pipe(
    Flag.optional,
  ),
  threads: positive("threads", "Divide the calls of slow handlers among this many threads (default: 1)").pipe(
    Flag.optional,
  ),
  badRows: Flag.Literals("bad-rows", ["stop", "dead-letter"]).pipe(
    Flag.withDescription(
      "What becomes of a row that cannot be read, or has a bad event time (default: stop; with an inbox, dead-letter)",
    ),
    Flag.optional,
  ),
  futureLimit: text("future-limit", "DURATION", "How far an event time may be ahead of the clock (default: 1d)").pipe(
    Flag.optional,
  ),
  ...monitorFlags,
}

export const run = Command.make(
  "run",
  runFlags,
  lazily(async () => (await import("../commands/run.ts")).run),
).pipe(Command.withDescription("Run a pipeline. Run again, it resumes"))

export const simulate = Command.make(
  "simulate",
  {
    dir,
    spec,
    input: text(
      "input",
      "STREAM=FILE",
      "Read a stream from a .jsonl, .json, .csv, .tsv, .yson, .txt, .log or .parquet file, or -; repeatable",
    ).pipe(Flag.atLeast(0)),
    ...readingFlags,
    table: text("table", "PATH=FILE", "Fill a state table first, such as a joined one; repeatable").pipe(
      Flag.atLeast(0),
    ),
    seeds: positive("seeds", "How many seeds to run (default: 100)").pipe(Flag.optional),
    seed: positive("seed", "Run this seed and print its trace; with --seeds, begin at it").pipe(Flag.optional),
    scheduleIndependent: toggle("schedule-independent", "Require the same rows from every seed, with no exception"),
  },
  lazily(async () => (await import("../commands/simulate.ts")).simulate),
).pipe(Command.withDescription("Run a pipeline under simulated faults, and check that nothing is lost or repeated"))
