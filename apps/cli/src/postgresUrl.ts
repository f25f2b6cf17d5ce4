export const isPostgresUrl = (store: string): boolean => /^postgres(ql)?:\/\//i.test(store)

/** For showing a word of the command line. Any word but a PostgreSQL URL stays as it is. */
export const withoutPassword = (word: string): string =>
  isPostgresUrl(word)
    ? word
        .replaceAll(/(?<=[?&])password=[^&]*&?/g, "")
        .replace(/[?&]$/, "")
        .replace(/^([^/]*\/\/[^:@]*):.*@/s, "$1@")
    : word

/** A URL that was typed in the wrong place comes back in the message about that. */
export const withoutOwnPasswords = (message: string): string =>
  process.argv
    .map((word) => word.replace(/^-[\w-]*=/, ""))
    .filter(isPostgresUrl)
    .reduce((text, url) => text.replaceAll(url, () => withoutPassword(url)), message)
