import { randomBytes } from "node:crypto"

export const newGuid = (): string => {
  const bytes = randomBytes(16)
  return [0, 4, 8, 12].map((offset) => bytes.readUInt32LE(offset).toString(16)).join("-")
}

export const isGuid = (text: string): boolean => /^[0-9a-f]{1,8}(-[0-9a-f]{1,8}){3}$/i.test(text)
