/** The origin that `text` names, or undefined if it is anything more or less than a scheme, a host and a port. */
export const parseAddress = (text: string, defaultProtocol: string): URL | undefined => {
  const url = URL.parse(text.includes("://") ? text : `${defaultProtocol}//${text}`)
  if (url === null || !["http:", "https:"].includes(url.protocol)) return undefined
  return url.href === `${url.origin}/` ? url : undefined
}
