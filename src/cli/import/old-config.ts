import { dirname, join } from "node:path";
import { isTree, type Tree } from "../../core/settings/shape.ts";
import { readSettingsFile } from "../settings-file.ts";
import { readVariablesFile } from "../variables.ts";
import type { Plan } from "./plan.ts";

/** The config.yaml of the Python nahida-bot. What is never taken out of it is what was not carried over. */
export class OldConfig {
  readonly plan: Plan;
  readonly #tree: Tree;
  readonly #variables: Record<string, string | undefined>;

  /** As there, a `.env` beside it wins over the environment. */
  constructor(path: string, plan: Plan) {
    this.plan = plan;
    this.#tree = JSON.parse(readSettingsFile(path));
    this.#variables = { ...process.env, ...readVariablesFile(join(dirname(path), ".env")) };
  }

  get rest(): Tree {
    return this.#tree;
  }

  leave(what: string, why: string): undefined {
    this.plan.left.push({ what, why });
  }

  /** Fills in each value that is wholly `${NAME}` or `${NAME:default}`, and adds to `unset` what it cannot. */
  #filled(value: unknown, unset: string[]): unknown {
    if (Array.isArray(value)) return value.map((item) => this.#filled(item, unset));
    if (isTree(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.#filled(item, unset)]));
    if (typeof value !== "string") return value;
    const [, name, fallback] = /^\$\{([^:]*)(?::(.*))?\}$/s.exec(value.trim()) ?? [];
    const found = name === undefined ? value : (this.#variables[name] ?? fallback);
    if (found === undefined) unset.push(`${name}`);
    return found?.trim();
  }

  /** Takes a value out. It is `undefined` if it is absent or blank, or needs a variable that is not set. */
  take(path: string[]): unknown {
    const parent = path
      .slice(0, -1)
      .reduce<unknown>((at, key) => (isTree(at) ? at[key] : undefined), this.#tree);
    const key = path.at(-1) ?? "";
    if (!isTree(parent)) return undefined;
    const unset: string[] = [];
    const value = this.#filled(parent[key], unset);
    delete parent[key];
    if (unset.length > 0)
      return this.leave(
        path.join("."),
        `It needs ${unset.join(", ")}. Put the old bot's .env beside the file.`,
      );
    return isBlank(value) ? undefined : value;
  }
}

export function isBlank(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).every(isBlank);
  return value === undefined || value === null || value === "";
}
