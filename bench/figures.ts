export interface Figure {
  name: string;
  /** A value for each round. */
  bot: number[];
  /** What the bot is compared with in the same rounds, if anything. */
  base?: number[];
}

export function quantile(values: number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * share;
  return ((sorted[Math.floor(place)] ?? Number.NaN) + (sorted[Math.ceil(place)] ?? Number.NaN)) / 2;
}

export const median = (values: number[]): number => quantile(values, 0.5);

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export interface Pair<Value> {
  base: Value;
  bot: Value;
}

/** Measures the two sides in turn, changing which goes first, so that a busy machine slows both alike. */
export async function interleave<Subject>(
  subjects: Pair<Subject>,
  times: number,
  measure: (subject: Subject, index: number) => Promise<number>,
): Promise<Pair<number[]>> {
  const values: Pair<number[]> = { base: [], bot: [] };
  for (let index = 0; index < times; index++) {
    for (const side of index % 2 ? (["bot", "base"] as const) : (["base", "bot"] as const)) {
      values[side].push(await measure(subjects[side], index));
    }
  }
  return values;
}

const number = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

function ratio(bot: number[], base: number[]): string {
  const ratios = bot.map((value, round) => value / (base[round] ?? Number.NaN));
  if (!ratios.every(Number.isFinite)) return "";
  const [low, middle, high] = [0.25, 0.5, 0.75].map((share) => quantile(ratios, share).toFixed(2));
  return ratios.length > 1 ? `${middle}x (${low}-${high})` : `${middle}x`;
}

/** A Markdown table of medians. A ratio is the median of each round's own, with its quartiles. */
export function table(columns: Pair<string>, figures: Figure[]): string {
  const head = ["", columns.base, columns.bot, "Ratio"];
  const rows = figures.map(({ name, bot, base }) => [
    name,
    base ? number(median(base)) : "",
    number(median(bot)),
    base ? ratio(bot, base) : "",
  ]);
  const widths = head.map((title, at) => Math.max(title.length, ...rows.map((row) => row[at]?.length ?? 0)));
  return [head, widths.map((width) => "-".repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join(" | ")} |`)
    .join("\n");
}
