import { expect, test } from "vitest";
import { cosine, nearest, quantised, shortlist, sketchOf, YARDSTICKS } from "../../src/agent/similarity.ts";
import { randomVector, vectorNear } from "./vectors.ts";

test.each([
  [100, 0],
  [384, 0.8],
  [1024, 0],
  [3072, 0.8],
])(
  "with %i dimensions and a cosine of %f between unrelated texts, only the related are found",
  (dimensions, unrelated) => {
    const common = randomVector("common", dimensions);
    const modelled = (vector) =>
      vector.map((value, at) => Math.sqrt(1 - unrelated) * value + Math.sqrt(unrelated) * common[at]);
    const unrelatedTo = (text) => modelled(randomVector(text, dimensions));
    const topic = randomVector("topic", dimensions);
    const related = [0.9, 0.6].map((near) => modelled(vectorNear(topic, near, `${near}`)));
    // With few dimensions, some among many are near by chance.
    const others = Array.from({ length: dimensions < 384 ? 10 : 300 }, (_, id) => unrelatedTo(`${id}`));
    const vectors = [...others, ...related];
    const sketches = new Map(vectors.map((vector, id) => [id, sketchOf(vector)]));
    function found(query) {
      const items = shortlist(query, sketches, 5).map((id) => ({ id, vector: quantised(vectors[id]) }));
      for (const { id, vector } of items)
        expect(cosine(query, vector)).toBeCloseTo(cosine(query, vectors[id]), 2);
      return nearest(items, [query], YARDSTICKS.map(unrelatedTo)).map(({ id }) => id - others.length);
    }
    expect(found(modelled(topic))).toEqual([0, 1]);
    expect(found(unrelatedTo("something else"))).toEqual([]);
  },
);

test("a model that gives zeros, or one vector for every text, finds nothing", () => {
  for (const same of [
    [0, 0],
    [0.3, 0.7],
  ])
    expect(
      nearest(
        [{ vector: quantised(same) }],
        [same],
        YARDSTICKS.map(() => same),
      ),
    ).toEqual([]);
});
