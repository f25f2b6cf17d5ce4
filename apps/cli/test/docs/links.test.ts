import { existsSync } from "node:fs"
import { dirname, join } from "node:path"
import { describe, expect, it } from "vitest"
import { repository } from "../../../../test-support/files.ts"
import { pages, proseOf } from "./pages.ts"

/** As GitHub makes them. */
const anchorsOf = (page: string): Array<string> =>
  [...proseOf(page).matchAll(/^#+ (.*)$/gm)]
    .map(([, heading]) => heading.replaceAll(/\]\([^)]*\)/g, "").toLowerCase())
    .map((heading) => heading.replaceAll(/[^\p{L}\p{N} _-]/gu, "").replaceAll(" ", "-"))
    .map((anchor, index, all) => {
      const earlier = all.slice(0, index).filter((each) => each === anchor).length
      return earlier === 0 ? anchor : `${anchor}-${earlier}`
    })

const linksOf = (page: string) =>
  [
    ...proseOf(page)
      .replaceAll(/`[^`]*`/g, "")
      .matchAll(/(?:\]\(|^\[[^\]]+\]: |\b(?:src|srcset|href)=")([^\s)"]+)/gm),
  ]
    .map(([, link]) => link)
    .filter((link) => !/^https?:/.test(link))
    .map((link) => {
      const [path, anchor] = decodeURI(link).split("#")
      return { page, file: path === "" ? page : join(dirname(page), path), anchor }
    })

describe("the docs' links", () => {
  const links = pages.flatMap(linksOf)

  it("lead to files", () => {
    expect(links.length).toBeGreaterThan(100)
    expect(links.filter(({ file }) => !existsSync(join(repository, file)))).toEqual([])
  })

  it("lead to headings", () => {
    const anchored = links.filter(({ file, anchor }) => anchor !== undefined && existsSync(join(repository, file)))
    expect(anchored.length).toBeGreaterThan(50)
    expect(anchored.filter(({ file, anchor }) => !anchorsOf(file).includes(anchor))).toEqual([])
  })

  it("lead from the README to every page of the manual", () => {
    const listed = linksOf("README.md").map(({ file }) => file)
    expect(pages.filter((page) => page.startsWith("docs/") && !listed.includes(page))).toEqual([])
  })
})
