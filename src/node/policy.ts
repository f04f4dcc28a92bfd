import * as z from "zod";
import type { Authority } from "../protocol/frames.ts";
import type { Capability } from "./capability.ts";

/** The first words of what it covers. One word needs no list, and `*` covers all. */
const rule = z
  .union([z.string().min(1), z.array(z.string()).min(1)], {
    error: "A rule is a word or a list of words. Put a number, true or false in quotes.",
  })
  .refine((words) => typeof words !== "string" || !/\s/.test(words), {
    error: 'Write several words as a list: ["git", "push"]. One word with a space is a list of one.',
  })
  .transform((words) => (words === "*" ? [] : [words].flat()));
const rules = z.array(rule).default([]);

export const policySchema = z.strictObject({
  deny: rules,
  ask: rules,
  trust: rules,
  allow: rules,
  otherwise: z.enum(["ask", "deny"]).default("ask"),
});
export type Policy = z.infer<typeof policySchema>;

const LEVELS = ["deny", "ask", "trust", "allow"] as const;

/** On whose word a call runs, at each level. A group sees the output, so it always takes an approval. */
const RUNS_FOR: Record<(typeof LEVELS)[number], Authority[]> = {
  deny: [],
  ask: ["approved"],
  allow: ["approved", "owner"],
  trust: ["approved", "owner", "tainted"],
};

export function decide(
  policy: Policy,
  capability: Capability,
  input: unknown,
  authority: Authority,
): "run" | "ask" | "deny" {
  const subject = capability.subject(input);
  const matched = LEVELS.find((level) => {
    const restricts = level === "deny" || level === "ask";
    const spelt = (words: string[]): string[] =>
      (restricts && words.length > 0 && capability.canonical?.(words)) || words;
    const words = spelt(subject);
    return policy[level].some((start) => spelt(start).every((word, index) => word === words[index]));
  });
  const level = matched ?? policy.otherwise;
  if (level === "deny") return "deny";
  return RUNS_FOR[level].includes(authority) ? "run" : "ask";
}
