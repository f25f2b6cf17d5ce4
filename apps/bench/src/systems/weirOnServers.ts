// The click join with its state in PostgreSQL.
import { run } from "../processes.ts"
import { newerNode } from "../servers.ts"
import { createDatabase, dropDatabase, POSTGRES_SETTINGS, startPostgres } from "./postgres.ts"
import type { System } from "./System.ts"
import { drainOutput, startKafka, topicsFor } from "./topics.ts"
import { pipelineFolder, runOnFiles, weirCommand } from "./weir.ts"

export const weirPostgres: System = {
  name: "weir-postgres",
  settings: `As \`weir\` on files, but with ${POSTGRES_SETTINGS}. The database's memory is not counted`,
  install: async () => `Node ${process.versions.node}, ${await startPostgres()}`,
  prepare: async (job) => runOnFiles(job, `--store=${await createDatabase()}`),
  finish: dropDatabase,
}

export const weirKafka: System = {
  name: "weir",
  settings:
    "In `kafka-join`: one instance of `weir run`, with `finite` inputs, exactly-once output, and " +
    `${POSTGRES_SETTINGS}. The memory of the broker and the database is not counted`,
  install: async () => {
    const node = (await run([await newerNode(), "--print", "process.versions.node"])).stdout.trim()
    await startKafka()
    return `Node ${node}, ${await startPostgres()}`
  },
  prepare: async (job) => {
    const { broker, hits, actions, output } = await topicsFor(job)
    const [, ...args] = weirCommand(
      "run",
      pipelineFolder("click-join"),
      `--store=${await createDatabase()}`,
      "--create-tables",
      `--input=hit=kafka://${broker}/${hits}?finite&group=${output}`,
      `--input=action=kafka://${broker}/${actions}?finite&group=${output}`,
      `--output=joined_action=kafka://${broker}/${output}?key=hit_id`,
    )
    return [await newerNode(), ...args]
  },
  finish: async (job) => {
    await dropDatabase()
    await drainOutput(job)
  },
}
