// Enough of WGSL to colour it.

import { StreamLanguage } from "@codemirror/language";

const KEYWORDS =
  "alias break case const const_assert continue continuing default diagnostic discard else " +
  "enable fn for if let loop override requires return struct switch var while";
const TYPES = "[iuf]32|f16|bool|vec[234][iufh]?|mat[234]x[234][fh]?|array|atomic|ptr|texture_\\w+";

/** @type {[RegExp, string][]} */
const TOKENS = [
  [/^\/\/.*/, "comment"],
  [new RegExp(`^(@\\w+|${KEYWORDS.replaceAll(" ", "|")})\\b`), "keyword"],
  [new RegExp(`^(${TYPES})\\b`), "typeName"],
  [/^(true\b|false\b|\.?\d([eEpP][+-]|[\w.])*)/, "number"],
  [/^\w+(?=\()/, "variableName.function"],
  [/^\w+/, "variableName"],
];

export const wgslLanguage = StreamLanguage.define({
  name: "wgsl",
  startState: () => ({ openComments: 0 }),
  token(stream, state) {
    if (stream.match("/*")) state.openComments++;
    else if (state.openComments && stream.match("*/")) state.openComments--;
    else if (state.openComments) stream.next();
    else return TOKENS.find(([pattern]) => stream.match(pattern))?.[1] ?? (stream.next(), null);
    return "comment";
  },
  languageData: { commentTokens: { line: "//" } },
});
