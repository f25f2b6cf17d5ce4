import type { Reporter, TestModule } from "vitest/node"

/** Fails the run if any test was skipped, so that a missing peer or data folder cannot pass for success. */
export class NoSkips implements Reporter {
  onTestRunEnd(modules: ReadonlyArray<TestModule>): void {
    for (const test of modules.flatMap((module) => [...module.children.allTests("skipped")])) {
      console.error(`Skipped, which is a failure here: ${test.fullName}`)
      process.exitCode = 1
    }
  }
}
