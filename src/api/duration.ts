import parseDuration from "parse-duration";

/** Reads a duration as Crossplane writes them, such as `90s` or `1h30m`. Undefined if it is anything else. */
export function durationMs(text: string | undefined): number | undefined {
  if (text === undefined || !/^(\d+(\.\d+)?(ms|s|m|h))+$/.test(text)) return undefined;
  return parseDuration(text) ?? undefined;
}
