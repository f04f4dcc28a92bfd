import { createHash } from "node:crypto";

/** A vector of length about 1, the same for the same text. Those of two texts are nearly at right angles. */
export function randomVector(seed: string, dimensions: number): number[] {
  const bytes = createHash("shake128", { outputLength: dimensions }).update(seed).digest();
  return Array.from(bytes, (byte) => (byte - 127.5) / (73.9 * Math.sqrt(dimensions)));
}

/** A vector whose cosine with `vector` is about `cosine`. */
export function vectorNear(vector: number[], cosine: number, seed: string): number[] {
  const rest = Math.sqrt(1 - cosine ** 2);
  return randomVector(seed, vector.length).map((value, at) => rest * value + cosine * (vector[at] ?? 0));
}
