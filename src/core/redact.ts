export type Redact = (text: string) => string;

// Shorter values, such as the dummy key of a local model server, would blank out ordinary words.
const MIN_LENGTH = 8;

/** Replaces each of these secrets wherever it appears: as it is, inside JSON, or inside a URL. */
export function redactor(secrets: string[]): Redact {
  const spellings = secrets
    .filter((secret) => secret.length >= MIN_LENGTH)
    .flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(secret.toWellFormed()),
    ]);
  const longestFirst = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((result, secret) => result.replaceAll(secret, "[secret]"), text);
}
