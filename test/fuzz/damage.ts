import * as fc from "fast-check";

/** `NAHIDA_FUZZ=100` makes a hundred times as many cases, from a new seed that a failure prints. */
export function holds(property, numRuns) {
  const times = Number(process.env.NAHIDA_FUZZ ?? 0);
  return fc.assert(property, times ? { numRuns: numRuns * times } : { seed: 10, numRuns });
}

const AWKWARD = [
  ...[null, true, "", "0", "-1", "\ud800", "\0", "__proto__", "constructor", "/start", "a".repeat(5000)],
  ...[0, -1, 0.5, 2 ** 31, 2 ** 53 - 1, 1 - 2 ** 53, 1e308, [], [[]], [null], {}, { toString: 1 }],
];

function placesIn(value, path = []) {
  const children = value instanceof Object ? Object.entries(value) : [];
  return [path, ...children.flatMap(([key, child]) => placesIn(child, [...path, key]))];
}

function replaced(value, [key, ...rest], other) {
  if (key === undefined) return other;
  const copy = Array.isArray(value) ? [...value] : { ...value };
  copy[key] = replaced(value[key], rest, other);
  return copy;
}

/** The JSON of a sample in which a few parts are missing, awkward or arbitrary. It may be cut short. */
export function damagedJson(samples) {
  const other = fc.oneof(fc.constant(undefined), fc.constantFrom(...AWKWARD), fc.jsonValue({ maxDepth: 2 }));
  const changes = fc.array(fc.tuple(fc.noBias(fc.nat()), other), { minLength: 1, maxLength: 3 });
  const end = fc.oneof({ weight: 20, arbitrary: fc.constant(undefined) }, fc.nat(300));
  return fc.tuple(fc.noBias(fc.constantFrom(...samples)), changes, end).map(([sample, changes, end]) => {
    let value = sample;
    for (const [at, other] of changes) {
      const places = placesIn(value);
      value = replaced(value, places[at % places.length], other);
    }
    return (JSON.stringify(value) ?? "").slice(0, end);
  });
}
