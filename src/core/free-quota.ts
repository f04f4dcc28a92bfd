const USED_UP =
  /Exceeded allowed [a-z ]+ in Durable Objects free tier|exceeded D1's free tier daily row \w+ limit/;

/** Whether the error is about objects, and not about D1. */
export function isObjectQuota(error: unknown): boolean {
  return quotaUsedUp(error)?.includes("Durable Objects") ?? false;
}

/** What to tell the operator, if this error means that a daily quota of Cloudflare's Free plan is used up. */
export function quotaUsedUp(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const words = USED_UP.exec(error.message)?.[0];
  if (!words) return quotaUsedUp(error.cause);
  return `A daily quota of the Free plan is used up (${words}). It renews at 00:00 UTC, and the Workers Paid plan has none.`;
}
