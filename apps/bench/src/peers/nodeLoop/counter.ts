import { transform } from "./files.ts"

const counts = new Map<string, number>()

transform("visit", ({ user }: { user: string }) => {
  const count = (counts.get(user) ?? 0) + 1
  counts.set(user, count)
  return count > 1 && (count & (count - 1)) === 0 ? `${JSON.stringify({ user, count })}\n` : ""
})
