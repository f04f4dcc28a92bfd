import { createTwoFilesPatch } from "diff";
import * as fc from "fast-check";
import { InputError } from "nahida-sdk";
import { expect, test } from "vitest";
import { locate } from "../../src/host/workspace-paths.ts";
import { patched, readPatch } from "../../src/plugins/workspace/patch.ts";
import { holds } from "./damage.ts";

/** The result, or `undefined` for an error that tells the user what is wrong. */
function unlessRefused(work) {
  try {
    return work();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

const textOf = (units, maxLength) => fc.string({ unit: fc.constantFrom(...units), maxLength, size: "max" });

test("a path is refused, or has one spelling that stays in the workspace", async () => {
  const names = [
    "shared",
    "Shared",
    "skills",
    "skill.md",
    "soul.md",
    "USER.md",
    "a",
    "e",
    "草",
    "a".repeat(120),
  ];
  const marks = [
    "/",
    "/",
    "/",
    "\\",
    ".",
    "..",
    " ",
    "\u3000",
    "\u0301",
    "\u212a",
    "\ufb2c",
    "\0",
    "\u202e",
    "%2e",
  ];
  const paths = fc.oneof(textOf([...names, ...marks], 8), fc.string({ unit: "binary" }));
  const property = fc.property(paths, (given) => {
    const place = unlessRefused(() => locate(given, "default", "own"));
    if (!place) return;
    expect(locate(place.path, "default", "own")).toEqual(place);
    for (const segment of place.path.split("/"))
      expect(segment).not.toMatch(/^\.{0,2}$|^\s|\s$|[\\\p{Cc}\p{Cf}]/u);
    expect(place.space !== "own").toBe(/^(shared\/|(AGENTS|SOUL)\.md$)/.test(place.path));
  });
  await holds(property, 3000);
});

const LINES = [
  "a",
  "b",
  "草",
  "",
  " ",
  "-",
  "+",
  "-- a",
  "++ b",
  "--- a/f",
  "+++ b/f",
  "@@ -1 +1 @@",
  "\\ x",
  "diff --git",
];
const files = fc
  .tuple(fc.array(fc.constantFrom(...LINES), { maxLength: 12 }), fc.boolean())
  .map(([lines, hasEnd]) => lines.join("\n") + (hasEnd ? "\n" : ""));
const diffOf = (before, after, context) =>
  createTwoFilesPatch("a/f", "b/f", before, after, undefined, undefined, { context });

test("the diff of any two files turns the one into the other", async () => {
  const property = fc.property(files, files, fc.integer({ min: 1, max: 3 }), (before, after, context) => {
    fc.pre(before !== after);
    const [patch, ...others] = readPatch(diffOf(before, after, context));
    expect(others).toEqual([]);
    expect(patched(patch, before)).toBe(after);
  });
  await holds(property, 1000);
});

test("a damaged patch is refused with a reason, or adds only lines that it holds", async () => {
  const heads = [
    "@@ -0,0 +1 @@",
    "@@ -99999999999,1 +1,1 @@",
    "@@ -1,0 +1,0 @@",
    "--- /dev/null",
    '--- "a/\\',
    "rename to",
  ];
  const damage = fc.array(
    fc.tuple(fc.nat(20), fc.nat(2), fc.subarray([...LINES, ...heads], { maxLength: 2 })),
    { maxLength: 3 },
  );
  const property = fc.property(files, files, damage, (before, after, changes) => {
    const lines = diffOf(before, after, 2).split("\n");
    for (const [at, count, others] of changes) lines.splice(at, count, ...others);
    const results = unlessRefused(() => readPatch(lines.join("\n")).map((patch) => patched(patch, before)));
    const known = ["", ...before.split("\n"), ...lines.map((line) => line.slice(1))];
    for (const line of results?.flatMap((result) => result?.split("\n") ?? []) ?? [])
      expect(known).toContain(line);
  });
  await holds(property, 1000);
});
