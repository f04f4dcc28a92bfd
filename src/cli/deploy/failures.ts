import { ApiError } from "../../node/exit-codes.ts";

/** What wrangler or Cloudflare's API says, then what it means and what to do. The first match counts. */
const KNOWN = {
  login: [
    /set a CLOUDFLARE_API_TOKEN|Did not login|Not logged in/,
    "You are not logged in to Cloudflare.",
    "Run `nahida wrangler login`, or set CLOUDFLARE_API_TOKEN.",
  ],
  accounts: [
    /More than one account available/,
    "This login has more than one Cloudflare account.",
    "Set CLOUDFLARE_ACCOUNT_ID to one that `nahida wrangler whoami` lists.",
  ],
  r2: [
    /code: (10042|10136)\b/,
    "R2 is not enabled on this account, and enabling it takes a payment method.",
    "Deploy with --no-r2, or enable R2 in Cloudflare's dashboard.",
  ],
  email: [
    /code: 10034\b|verify your account's email/,
    "Cloudflare has not verified this account's email address.",
    "Follow the link that it mailed you, and deploy again.",
  ],
  subdomain: [
    /code: 10063\b|register a workers\.dev subdomain/,
    "This account has no workers.dev subdomain yet.",
    "Open Workers & Pages in Cloudflare's dashboard once to choose it, and deploy again.",
  ],
  crons: [
    /code: 10072\b/,
    "This account has used the Free plan's five cron triggers, and the bot needs one for its upkeep.",
    "Remove one from another Worker, and deploy again.",
  ],
  databases: [
    /code: 7406\b|maximum number of D1 databases/,
    "This account has as many D1 databases as its plan allows.",
    "Delete one that `nahida wrangler d1 list` shows, and deploy again.",
  ],
  dns: [
    /code: 100117\b|fix conflicts? and try again/,
    "The domain already has a DNS record, or belongs to another Worker.",
    "Delete that record in Cloudflare's dashboard, or deploy with another --domain or with --no-domain.",
  ],
  zone: [
    /code: 10082\b|Could not find zone/,
    "The domain is not in this Cloudflare account.",
    "Add it in Cloudflare's dashboard, or deploy with another --domain or with --no-domain.",
  ],
  rights: [
    /code: (10000|9106|9109|6003|6111)\b/,
    "Cloudflare refused the login or the API token.",
    "Run `nahida wrangler login` again. A token needs to edit Workers Scripts and D1, and R2 if there is a bucket.",
  ],
  network: [
    /fetch failed|fetch request failed|Unable to resolve Cloudflare|request to Cloudflare's API timed out/i,
    "Cloudflare's API did not answer.",
    "Check the connection. Behind a proxy, set HTTPS_PROXY.",
  ],
  absent: [/^Worker ".*" not found/m, "The Worker does not exist.", "Run `nahida deploy`."],
} as const;

const API_CODES: Record<string, string> = {
  login: "unauthorized",
  rights: "unauthorized",
  network: "unreachable",
};

interface Said {
  /** Cloudflare's, if its API refused. */
  code: unknown;
  message: string | undefined;
  /** Empty if wrangler had the terminal. */
  printed: string;
}

export class WranglerFailure extends ApiError {
  /** A key of `KNOWN`. */
  readonly kind: string | undefined;
  readonly said: string;

  constructor({ code, message = "", printed }: Said) {
    const said = `${message} [code: ${code}]`;
    // Its warnings are printed too, so they count only if the failure itself says nothing known.
    const [known] = [said, printed].flatMap((text) =>
      Object.entries(KNOWN).filter(([, [pattern]]) => pattern.test(text)),
    );
    const [kind, [, meaning, fix] = []] = known ?? [];
    super(
      API_CODES[kind ?? ""] ?? kind ?? "failed",
      meaning ?? `Wrangler failed. ${printed.trim() || message}`,
      fix,
    );
    this.kind = kind;
    this.said = said;
  }
}
