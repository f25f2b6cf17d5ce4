export const isPostgresUrl = (store: string): boolean => /^postgres(ql)?:\/\//i.test(store)

/** For showing a word of the command line. Any word but a PostgreSQL URL stays as it is. */
export const withoutPassword = (word: string): string =>
  isPostgresUrl(word)
    ? word
        .replaceAll(/(?<=[?&])(?:ssl)?password=[^&]*&?/g, "")
        .replace(/[?&]$/, "")
        .replace(/^([^/]*\/\/[^:@]*):.*@/s, "$1@")
    : word

/** PostgreSQL may well have a table that is reported missing, without Weir knowing its columns. */
export const ADOPTION_HINT = "adopts a table or view SCHEMA.NAME that exists already, and leaves it unchanged."
