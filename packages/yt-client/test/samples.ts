import { Cell, LogicalType } from "@weir/core"
import { yson } from "./support.ts"

const UUID = '"123e4567-e89b-12d3-a456-426614174000"'
const DECIMAL = "{type_name=decimal;precision=10;scale=2}"
const optional = (item) => `{type_name=optional;item=${item}}`
const members = `members=[{name=id;type=uuid};{name=price;type=${optional(DECIMAL)}}]`

/** A column of each kind of type, with cells that are easily got wrong. */
const SAMPLES = [
  ["int8", "-128;127"],
  ["int64", "-9223372036854775808;9223372036854775807;-9007199254740991;4503599627370496;281474976710656;-1"],
  ["uint64", "18446744073709551615u;9007199254740991u;9007199254740992u;562949953421312u;0u"],
  ["double", "1.;-0.;%nan;%-inf;5e-324"],
  ["float", "0.1"],
  ["bool", "%true;%false"],
  ["string", '"";"é;}";"\\xff\\x00\\xc3";"\\xef\\xbf\\xbd";"\\xef\\xbb\\xbf😀"'],
  ["utf8", '"привет"'],
  ["json", '"{\\"a\\":1}"'],
  ["timestamp", "1700000000000000u"],
  ["uuid", UUID],
  [DECIMAL, '"12.50";"-0.01";"nan"'],
  ["yson", '1;1u;1.;"#";"\\xff";%false;[#;<a=1>2];{"b;"={};a=[]}'],
  ["{type_name=list;item=uuid}", `[];[${UUID}]`],
  [`{type_name=struct;${members}}`, `{id=${UUID};price="1.00"};{id=${UUID}}`],
  [`{type_name=variant;${members}}`, `[id;${UUID}];[price;"2.00"];[price;#]`],
  ["{type_name=variant;elements=[{type=int8};{type=uuid}]}", `[0;1];[1;${UUID}]`],
  [`{type_name=tuple;elements=[{type=double};{type=${DECIMAL}}]}`, '[1.;"3.00"]'],
  [`{type_name=dict;key=uuid;value=${DECIMAL}}`, `[[${UUID};"4.00"]]`],
  [optional("uuid"), `[#];[${UUID}]`],
  ["{type_name=tagged;tag=t;item=uuid}", UUID],
].map(([text, values], index) => {
  const type = LogicalType.fromYson(yson(optional(text)))
  return { column: { name: `c${index}é`, type }, cells: [...yson(`[${values}]`).map(Cell.fromYson(type)), null] }
})

export const SAMPLE_COLUMNS = SAMPLES.map(({ column }) => column)

export const SAMPLE_ROWS = Array.from({ length: 9 }, (_, index) => SAMPLES.map(({ cells }) => cells[index] ?? null))
