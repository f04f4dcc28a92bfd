// `--r2` and `--domain` change wrangler.toml, so that a later deploy from any machine keeps what they chose.
// No TOML writer keeps comments, so the text is edited, and then read again to see that it says what was meant.
import { SettingsError } from "../../sdk/errors.ts";
import { parseWranglerConfig, type WranglerConfig } from "../wrangler-config.ts";

export interface Choices {
  r2?: boolean;
  domain?: string | false;
}

const BUCKET = "BLOBS";

export const hasBucket = ({ r2_buckets }: WranglerConfig): boolean =>
  r2_buckets.some(({ binding }) => binding === BUCKET);

export const domainOf = ({ routes }: WranglerConfig): string | undefined =>
  routes.flatMap((route) => (typeof route === "object" && route.custom_domain ? [route.pattern] : []))[0];

/** Drops each `[[table]]` that has a line like `marker`, down to its last key. */
function without(text: string, table: string, marker: RegExp): string {
  const block = new RegExp(`\\n?^ *\\[\\[ *${table} *\\]\\].*(\\n+( *#.*\\n+)* *\\w+ *=.*)*\\n?`, "gm");
  return text.replace(block, (found) => (marker.test(found) ? "" : found));
}

export function withChoices(path: string, text: string, { r2, domain }: Choices): string {
  const before = parseWranglerConfig(path, text);
  const wanted = { r2: r2 ?? hasBucket(before), domain: (domain ?? domainOf(before)) || undefined };
  let edited = text;
  if (wanted.r2 !== hasBucket(before)) {
    edited = without(edited, "r2_buckets", new RegExp(`["']${BUCKET}["']`));
    // By its name, wrangler finds a bucket that was bound before.
    const bucket = `[[r2_buckets]]\nbinding = "${BUCKET}"\nbucket_name = "${before.name}-blobs"`;
    if (wanted.r2) edited = `${edited.trimEnd()}\n\n${bucket}\n`;
  }
  if (wanted.domain !== domainOf(before)) {
    edited = without(edited, "routes", /custom_domain *= *true/);
    if (wanted.domain)
      edited = `${edited.trimEnd()}\n\n[[routes]]\npattern = "${wanted.domain}"\ncustom_domain = true\n`;
  }
  try {
    const after = parseWranglerConfig(path, edited);
    if (hasBucket(after) === wanted.r2 && domainOf(after) === wanted.domain) return edited;
  } catch {
    // As when the list is written inline, and so cannot be added to.
  }
  throw new SettingsError(
    `${path} has its routes or r2_buckets in a form that this command does not change.`,
    {
      fix: "Edit the file, and deploy without the flag.",
    },
  );
}
