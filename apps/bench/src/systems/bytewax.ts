import { inBench } from "../paths.ts"
import { run } from "../processes.ts"
import { installPython, pythonOf } from "./python.ts"
import type { System } from "./System.ts"

const python = pythonOf("bytewax")

export const bytewax: System = {
  name: "bytewax",
  settings:
    "A tenth of the events. One worker, recovery with a snapshot each second, batches of 10,000 lines, orjson. " +
    "It has no watermark across keys, so a key's last window closes at the end of the input",
  share: 0.1,
  install: () => installPython(python, inBench("peers/bytewax/requirements.txt"), "bytewax"),
  prepare: async ({ input, stateFolder, outputFolder }) => {
    await run([python, "-m", "bytewax.recovery", stateFolder, "1"])
    return [
      "env",
      `PYTHONPATH=${inBench("peers/bytewax")}`,
      `BENCH_INPUT=${input.folder}`,
      `BENCH_OUTPUT=${outputFolder}`,
      python,
      "-m",
      "bytewax.run",
      `flows:build("${input.workload}")`,
      `--recovery-directory=${stateFolder}`,
      "--snapshot-interval=1",
      "--backup-interval=0",
    ]
  },
}
