import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import { expect, test } from "vitest";
import { environmentSpecSchema } from "../../src/api/environment.ts";
import { reasons } from "../../src/api/reasons.ts";
import { validate } from "../../src/api/validate.ts";

const root = join(import.meta.dirname, "../..");
const read = (path: string) => readFileSync(join(root, path), "utf8");
const pages = ["README.md", "CHANGELOG.md", ...readdirSync(join(root, "docs")).map((name) => `docs/${name}`)];

const claims = pages.flatMap((page) =>
  [...read(page).matchAll(/^```yaml\n(.*?)^```/gms)]
    .flatMap(([, block]) => block!.split(/^---$/m))
    .map((text) => parse(text))
    .filter((object) => /^X?DevEnvironment$/.test(object?.kind))
    .map((claim) => ({ page, claim })),
);

test("the README shows a Claim", () => {
  expect(claims.map(({ page }) => page)).toContain("README.md");
});

test.each(claims)("the Claim in $page is valid", ({ claim }) => {
  expect(validate(environmentSpecSchema, claim.spec).errors).toBeUndefined();
});

test("every reason has a troubleshooting entry", () => {
  const headings = [...read("docs/troubleshooting.md").matchAll(/^#+ `?(\w+)`?$/gm)].map(([, name]) => name);
  expect(Object.keys(reasons).filter((reason) => !headings.includes(reason))).toEqual([]);
});

test.each(pages)("the links in %s lead somewhere", (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target!);
  expect(targets.filter((target) => !existsSync(join(root, dirname(page), target)))).toEqual([]);
});

test.each(pages)("the npm scripts named in %s exist", (page) => {
  const { scripts } = JSON.parse(read("package.json"));
  const named = [...read(page).matchAll(/npm run ([\w:]+)/g)].map(([, name]) => name!);
  expect(named.filter((name) => !(name in scripts))).toEqual([]);
});
