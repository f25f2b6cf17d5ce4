// Every command, with its arguments and flags.
import * as Option from "effect/Option"

const showArgument = ({ name, required, variadic }) => {
  const shown = variadic ? `${name}...` : name
  return required ? shown : `[${shown}]`
}

const showFlag = ({ name, aliases, type, required, description }) => {
  // Only the description has a flag's choices and default. The parser calls a list required even if it may be empty.
  const facts = Option.getOrElse(description, () => "").match(/\((choices|default): [^)]*\)|repeatable/g) ?? []
  const isRequired = required && !facts.includes("repeatable")
  return [`  --${name}`, ...aliases, type, ...(isRequired ? ["required"] : []), ...facts].join(" ")
}

const byName = (left, right) => (left.name < right.name ? -1 : 1)

export const commandReport = (command, parents = []) => {
  const path = [...parents, command.name]
  const { args = [], flags } = command.buildHelpDoc(path)
  const own = [[...path, ...args.map(showArgument)].join(" "), ...flags.toSorted(byName).map(showFlag)]
  const children = command.subcommands.flatMap((group) => group.commands).sort(byName)
  return [`${own.join("\n")}\n`, ...children.map((child) => commandReport(child, path))].join("\n")
}
