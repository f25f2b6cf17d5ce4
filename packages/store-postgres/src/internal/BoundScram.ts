// SCRAM-SHA-256-PLUS (RFC 5802 and 5929), which the driver lacks. The proofs of both sides cover the server's certificate,
// so the login fails if anyone stands between them with another one.
import { createHash, createHmac, pbkdf2Sync, randomBytes } from "node:crypto"

export const MECHANISM = "SCRAM-SHA-256-PLUS"

const HEADER = "p=tls-server-end-point,,"

/** More would let a server block the event loop for seconds. */
const MAX_ITERATIONS = 1_000_000

/** The object ids, in hex, by which signatures with RSA, ECDSA and RSA-PSS name a hash. All others count as SHA-256. */
const HASHES = {
  sha224: /2a864886f70d01010e|2a8648ce3d040301|608648016503040204/,
  sha384: /2a864886f70d01010c|2a8648ce3d040303|608648016503040202/,
  sha512: /2a864886f70d01010d|2a8648ce3d040304|608648016503040203/,
}

/** Where the content of the DER element at `offset` starts and ends. */
const contentAt = (der: Buffer, offset: number): [start: number, end: number] => {
  const lengthBytes = der[offset + 1] < 0x80 ? 0 : der[offset + 1] - 0x80
  const start = offset + 2 + lengthBytes
  return [start, start + (lengthBytes === 0 ? der[offset + 1] : der.readUIntBE(offset + 2, lengthBytes))]
}

/** Hashes a certificate with the function of its own signature, whose algorithm follows the signed part. */
const fingerprint = (der: Buffer): Buffer => {
  const [, signedEnd] = contentAt(der, contentAt(der, 0)[0])
  const algorithm = der.toString("hex", ...contentAt(der, signedEnd))
  const [hash] = Object.entries(HASHES).find(([, ids]) => ids.test(algorithm)) ?? ["sha256"]
  return createHash(hash).update(der).digest()
}

const hmac = (key: Buffer, text: string): Buffer => createHmac("sha256", key).update(text).digest()

/** One login. */
export class BoundScram {
  readonly #password: string
  readonly #binding: string
  readonly #nonce = randomBytes(18).toString("base64")
  #serverProof: string | undefined

  constructor(password: string, certificate: Buffer) {
    this.#password = password.normalize("NFKC")
    this.#binding = Buffer.concat([Buffer.from(HEADER), fingerprint(certificate)]).toString("base64")
  }

  greeting(): string {
    return `${HEADER}n=,r=${this.#nonce}`
  }

  /** Gives nothing if the challenge is not one for this login. */
  answer(challenge: string): string | undefined {
    const [, nonce, salt, iterations] = /^r=([^,]+),s=([^,]+),i=([1-9]\d*)/.exec(challenge) ?? []
    if (!nonce?.startsWith(this.#nonce) || Number(iterations) > MAX_ITERATIONS) return undefined
    const salted = pbkdf2Sync(this.#password, Buffer.from(salt, "base64"), Number(iterations), 32, "sha256")
    const reply = `c=${this.#binding},r=${nonce}`
    const transcript = `n=,r=${this.#nonce},${challenge},${reply}`
    const clientKey = hmac(salted, "Client Key")
    const signature = hmac(createHash("sha256").update(clientKey).digest(), transcript)
    const proof = Buffer.from(clientKey.map((byte, index) => byte ^ signature[index]))
    this.#serverProof = `v=${hmac(hmac(salted, "Server Key"), transcript).toString("base64")}`
    return `${reply},p=${proof.toString("base64")}`
  }

  isServerProof(message: string): boolean {
    return message.split(",")[0] === this.#serverProof
  }
}
