import { renderParts } from "../src/core/rich-text/parts.ts";
import { ANSWER } from "./chats.ts";
import { type Figure, interleave, timed } from "./figures.ts";

const LIMITS = { length: 4096, spans: 80 };
const SMALL = 10_000;
const LARGE = 100_000;

/** Each is repeated to the size. */
const KINDS = {
  "A usual answer": `${ANSWER}\n\n`,
  Chinese: "森林里的树各有各的**叶子**和`树皮`，先从五种常见的认起。\n\n",
  "One table": "| oak | **lobed** | 30 m |\n| --- | --- | --- |\n",
  "Nested lists": "- a [link](https://example.com)\n  1. *deeper*\n     > quoted\n",
  "One line of code": "    x=1;",
  "Unclosed markup": "*a _b [c `d <e ",
};

/** The time to render and split each kind of text, per kilobyte. It is the same at both sizes if it is linear. */
export async function markdown(rounds: number): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [name, unit] of Object.entries(KINDS)) {
    const perKilobyte = async (size: number): Promise<number> => {
      const text = unit.repeat(Math.ceil(size / Buffer.byteLength(unit)));
      const took = await timed(async () => {
        for (let done = 0; done < LARGE; done += size) renderParts(text, LIMITS);
      });
      return (took * 1000) / (LARGE / 1000);
    };
    await perKilobyte(SMALL);
    figures.push({
      name: `${name} (µs per KB)`,
      ...(await interleave({ base: SMALL, bot: LARGE }, 5 * rounds, perKilobyte)),
    });
  }
  return figures;
}
