import { spawnSync } from "node:child_process"
import { readFileSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { workspace } from "./weir.ts"

describe("weir", () => {
  it("prints its package's version", async () => {
    const { version } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"))
    expect(await workspace().ok("--version")).toBe(`weir v${version}\n`)
  })

  it("completes commands and flags in bash", async () => {
    const script = await workspace().ok("--completions", "bash")
    const complete = (line) => {
      const pressTab = `
        COMP_LINE=$1 COMP_POINT=\${#1} COMP_WORDS=($1)
        COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
        $(complete -p weir | sed 's/.*-F \\([^ ]*\\).*/\\1/') weir "\${COMP_WORDS[COMP_CWORD]}"
        echo "\${COMPREPLY[*]}"`
      return spawnSync("bash", ["-s", line], { input: `${script}\n${pressTab}`, encoding: "utf8" }).stdout.trim()
    }
    expect(complete("weir ini")).toBe("init")
    expect(complete("weir table sc")).toBe("scan")
    expect(complete("weir run --create")).toBe("--create-tables")
  })

  it.each([
    ["zsh", "#compdef weir"],
    ["fish", "complete -c weir"],
  ])("prints completions for %s", async (shell, start) => {
    const script = await workspace().ok("--completions", shell)
    expect(script).toContain(start)
    expect(script).toContain("create-tables")
  })
})
