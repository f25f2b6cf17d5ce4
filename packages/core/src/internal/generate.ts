/**
 * Evaluates the source of a function, which sees `bindings` by their names. Code for rows is generated because an object
 * literal with fixed names is several times faster than a loop over them. A name must enter it only as a JSON string.
 */
export const generate = <F>(bindings: Record<string, unknown>, source: string): F =>
  new Function(...Object.keys(bindings), `"use strict"; return ${source}`)(...Object.values(bindings)) as F

/** One field of an object literal. A plain `__proto__` there would set the prototype. */
export const fieldText = (name: string, value: string): string =>
  `${name === "__proto__" ? '["__proto__"]' : JSON.stringify(name)}: ${value}`
