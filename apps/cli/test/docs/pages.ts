// The repository's Markdown pages, taken apart.
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { basename, join } from "node:path"
import { repository } from "../../../../test-support/files.ts"

export interface Block {
  readonly page: string
  readonly language: string
  readonly file: string | undefined
  readonly text: string
}

const inFolder = (folder: string): Array<string> =>
  readdirSync(join(repository, folder)).map((name) => join(folder, name))

export const pages: ReadonlyArray<string> = [
  ...[".", "docs"].flatMap(inFolder),
  ...["apps", "apps/examples", "packages"].flatMap(inFolder).map((folder) => `${folder}/README.md`),
].filter((page) => page.endsWith(".md") && existsSync(join(repository, page)))

const textOf = (page: string): string => readFileSync(join(repository, page), "utf8")

const FENCED = /^( *)```(\S*)([^\n]*)\n(.*?)^\1```$/gms

const parseBlocks = (page: string, markdown: string): Array<Block> =>
  [...markdown.matchAll(FENCED)].map(([, indent, language, info, text]) => ({
    page,
    language,
    file: /file=(\S+)/.exec(info)?.[1],
    text: text.replaceAll(new RegExp(`^${indent}`, "gm"), ""),
  }))

export const blocksOf = (page: string): Array<Block> => parseBlocks(page, textOf(page))

/** The programs that each page showed in each earlier release. */
export const releasedPages = inFolder("apps/cli/test/fixtures/released-manual")
  .filter((file) => file.endsWith(".md"))
  .flatMap((file) =>
    [...textOf(file).matchAll(/^# (\S+)\n((?:\n```.*?^```\n)+)/gms)].map(([, page, markdown]) => {
      const release = basename(file, ".md")
      return { release, page, blocks: parseBlocks(`${release}/${page}`, markdown) }
    }),
  )

export const blocksIn = (...languages: Array<string>): Array<Block> =>
  pages.flatMap(blocksOf).filter(({ language }) => languages.includes(language))

/** A page without its blocks. */
export const proseOf = (page: string): string => textOf(page).replaceAll(FENCED, "")

/** The commands of a `console` block, each with what it prints. */
export const transcriptOf = ({ text }: Block): Array<{ readonly command: string; readonly shown: string }> =>
  [...text.matchAll(/^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)/gm)].map(([, command, shown]) => ({ command, shown }))
