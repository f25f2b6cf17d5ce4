import * as Command from "effect/cli/Command"
import { argument, lazily, store } from "./parts.ts"

export const backup = Command.make(
  "backup",
  { file: argument("FILE", "The backup, which must not exist yet"), store },
  lazily(async () => (await import("../commands/backup.ts")).backup),
).pipe(Command.withDescription("Copy a SQLite store to a new file, even while a pipeline runs on it"))
