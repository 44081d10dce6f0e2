import { FAILSAFE_SCHEMA, Type } from "js-yaml";

const BOOLEAN = /^([yYnN]|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF|[tT]rue|TRUE|[fF]alse|FALSE)$/;
const INTEGER = /^([-+]?\d+|0o[0-7]+|0x[\da-fA-F]+)$/;
const FLOAT = /^([-+]?((\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?|\.[iI]nf|\.INF)|\.nan|\.NaN|\.NAN)$/;

const scalar = (name: string, pattern: RegExp, construct: (text: string) => unknown): Type =>
  new Type(`tag:yaml.org,2002:${name}`, { kind: "scalar", resolve: (text: string) => pattern.test(text), construct });

/** YAML 1.2 with what kubectl keeps of 1.1 (`yes`, `0644`, `<<`), so that a file means the same here as there. */
export const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar("null", /^(~|[nN]ull|NULL)?$/, () => null),
    scalar("bool", BOOLEAN, (text) => /^(y|t|on)/i.test(text)),
    scalar("int", INTEGER, (text) => (/^0[0-7]+$/.test(text) ? parseInt(text, 8) : Number(text))),
    scalar("float", FLOAT, Number),
    scalar("merge", /^<<$/, String),
  ],
  // Any other tag is passed over.
  explicit: (["scalar", "sequence", "mapping"] as const).map((kind) => new Type("", { kind, multi: true })),
});
