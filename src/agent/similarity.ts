const SKETCH_BITS = 1024;
/** The constant of reciprocal rank fusion, as Cormack, Clarke and Büttcher (2009) chose it. */
const FUSION_OFFSET = 60;
/** How much of the way from unrelated to identical a fact has to come. */
const LEAST_CLOSENESS = 0.25;

/** Models differ widely in the cosine that they give to unrelated texts, so each query is measured against these. */
export const YARDSTICKS = [
  "Basalt forms when lava cools quickly.",
  "The ledger has a column for each quarter.",
  "这座桥的铆钉是上个世纪生产的。",
  "彗星的轨道是狭长的椭圆。",
];

type Vector = readonly number[] | Int8Array;

/** NaN if either is all zeros. */
export function cosine(one: Vector, other: Vector): number {
  let [product, oneSquared, otherSquared] = [0, 0, 0];
  for (let at = 0; at < one.length; at++) {
    const a = one[at] ?? 0;
    const b = other[at] ?? 0;
    product += a * b;
    oneSquared += a * a;
    otherSquared += b * b;
  }
  return product / Math.sqrt(oneSquared * otherSquared);
}

/** One byte for each dimension. The scale is dropped, since a cosine does not depend on it. */
export function quantised(vector: number[]): Int8Array {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return Int8Array.from(vector, (value) => Math.round((127 * value) / largest));
}

function folded(vector: number[]): Float32Array {
  const sums = new Float32Array(Math.min(SKETCH_BITS, 8 * Math.ceil(vector.length / 8)));
  for (const [at, value] of vector.entries()) sums[at % SKETCH_BITS] = (sums[at % SKETCH_BITS] ?? 0) + value;
  return sums;
}

/** The signs of a vector, in 128 bytes at most: enough to tell which whole vectors are worth reading. */
export function sketchOf(vector: number[]): Uint8Array {
  const sums = folded(vector);
  return Uint8Array.from({ length: sums.length / 8 }, (_, byte) =>
    sums.subarray(8 * byte, 8 * byte + 8).reduce((bits, sum, bit) => bits | (Number(sum > 0) << bit), 0),
  );
}

/** The ids of the sketches that agree best with a query. */
export function shortlist(query: number[], sketches: Map<number, Uint8Array>, limit: number): number[] {
  const sums = folded(query);
  // For each byte of a sketch and each value that it can have, the query's sum over the bits that are set.
  const table = new Float32Array(32 * sums.length);
  for (let at = 0; at < table.length; at++) {
    const lowest = at & -at & 255;
    if (lowest) table[at] = (table[at - lowest] ?? 0) + (sums[8 * (at >> 8) + Math.log2(lowest)] ?? 0);
  }
  const scored = Array.from(sketches, ([id, sketch]) => {
    let score = 0;
    for (let byte = 0; byte < sketch.length; byte++) score += table[256 * byte + (sketch[byte] ?? 0)] ?? 0;
    return { id, score };
  });
  return scored
    .sort((a, b) => b.score - a.score)
    .slice(0, limit)
    .map(({ id }) => id);
}

/** Those that are near enough to any of the queries, nearest first. */
export function nearest<Item extends { vector: Int8Array }>(
  items: Item[],
  queries: number[][],
  yardsticks: number[][],
): Item[] {
  const measures = queries.map((query) => {
    // The second nearest, since a query may happen to be about one of them.
    const [, unrelated = 0] = yardsticks.map((other) => cosine(query, other) || 0).sort((a, b) => b - a);
    return (vector: Int8Array): number =>
      unrelated < 1 ? (cosine(query, vector) - unrelated) / (1 - unrelated) || 0 : 0;
  });
  return items
    .map((item) => ({ item, closeness: Math.max(...measures.map((measure) => measure(item.vector))) }))
    .filter(({ closeness }) => closeness >= LEAST_CLOSENESS)
    .sort((a, b) => b.closeness - a.closeness)
    .map(({ item }) => item);
}

/** Reciprocal rank fusion. A tie goes to the earlier ranking. */
export function fused<Item extends { id: number }>(...rankings: Item[][]): Item[] {
  const scored = new Map<number, { item: Item; score: number }>();
  for (const ranking of rankings) {
    for (const [place, item] of ranking.entries()) {
      const score = (scored.get(item.id)?.score ?? 0) + 1 / (FUSION_OFFSET + place + 1);
      scored.set(item.id, { item, score });
    }
  }
  return [...scored.values()].sort((a, b) => b.score - a.score).map(({ item }) => item);
}
