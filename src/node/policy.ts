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
  .refine((words) => typeof words === "string" || !words.includes("*"), {
    error: "Leave the * out of the list. A rule covers all that starts with its words.",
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

function spelt({ canonical }: Capability, words: string[]): string[] {
  return (words.length > 0 && canonical?.(words)) || words;
}

function startsWith(words: string[], rule: string[]): boolean {
  return rule.every((word, index) => word === words[index]);
}

/** A rule that restricts is read widely: `[git, push]` has to stop `git -C app push` too. */
function restricts(capability: Capability, rule: string[], subject: string[]): boolean {
  const [wanted, words] = [spelt(capability, rule), spelt(capability, subject)];
  if (!capability.hasOptions) return startsWith(words, wanted);
  const found = words.reduce((count, word) => count + Number(word === wanted[count]), 0);
  return startsWith(words, wanted.slice(0, 1)) && found === wanted.length;
}

/** A rule that no call can match, if there is one. */
export function deadRuleOf(policy: Policy, capability: Capability): string[] | undefined {
  const actions = capability.actions?.map((action) => spelt(capability, [action])[0]);
  return LEVELS.flatMap((level) => policy[level]).find(
    (rule) => actions && rule.length > 0 && !actions.includes(spelt(capability, rule)[0]),
  );
}

export function decide(
  policy: Policy,
  capability: Capability,
  input: unknown,
  authority: Authority,
): "run" | "ask" | "deny" {
  const subject = capability.subject(input);
  const matched = LEVELS.find((level) =>
    policy[level].some((rule) =>
      level === "deny" || level === "ask" ? restricts(capability, rule, subject) : startsWith(subject, rule),
    ),
  );
  const level = matched ?? policy.otherwise;
  if (level === "deny") return "deny";
  return RUNS_FOR[level].includes(authority) ? "run" : "ask";
}
