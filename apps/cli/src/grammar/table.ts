import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import { argument, dir, lazily, path, positive, readingFlags, spec, store, toggle } from "./parts.ts"

const jsonRows = (name: string, what: string): Argument.Argument<ReadonlyArray<string>> =>
  argument(name, `${what}, as a JSON object`).pipe(Argument.atLeast(1))

const tableCommands = () => import("../commands/table.ts")

export const tableGroup = Command.make("table").pipe(
  Command.withDescription("Create, read and edit state tables"),
  Command.withSubcommands([
    Command.make(
      "create",
      { dir, spec, store },
      lazily(async () => (await import("../commands/createTables.ts")).create),
    ).pipe(Command.withDescription("Create the tables that a pipeline declares")),
    Command.make(
      "migrate",
      { dir, spec, store, dryRun: toggle("dry-run", "Only say what would be added") },
      lazily(async () => (await import("../commands/migrate.ts")).migrate),
    ).pipe(Command.withDescription("Add the value columns that a pipeline's states have gained")),
    Command.make(
      "define",
      { path, schema: argument("SCHEMA", "A YSON list of columns, with sort_order on those of the key"), store },
      lazily(async () => (await import("../commands/createTables.ts")).define),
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

export const hash = Command.make(
  "hash",
  { values: argument("VALUE", `YSON text, such as '"abc"', 42u, %true or '#'`).pipe(Argument.atLeast(0)) },
  lazily(async () => (await import("../commands/hash.ts")).hash),
).pipe(Command.withDescription("Print farm_hash(VALUE, ...)"))
