import { existsSync } from "node:fs"
import { dirname } from "node:path"
import { inRepository } from "../paths.ts"
import { run } from "../processes.ts"

const PRINT_VERSIONS =
  "import sys, platform, importlib.metadata as m; " +
  "print(sys.argv[1], m.version(sys.argv[1]) + ', Python', platform.python_version())"

export const pythonOf = (environment: string): string => inRepository(`.cache/${environment}/bin/python`)

/** Makes the virtual environment of `python`, and gives the version of the package `named`. */
export const installPython = async (python: string, requirements: string, named: string): Promise<string> => {
  if (!existsSync(python)) await run(["python3", "-m", "venv", dirname(dirname(python))])
  await run([python, "-m", "pip", "install", "--quiet", "--requirement", requirements])
  return (await run([python, "-c", PRINT_VERSIONS, named])).stdout.trim()
}
