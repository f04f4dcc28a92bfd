export interface Ration {
  used: number;
  until: number;
}

export interface Rations {
  get(key: string): Ration | undefined;
  set(key: string, ration: Ration): unknown;
}

/** Takes one of the `limit` that a key has in each period. Gives how many are left, or -1 if there was none. */
export function takeRation(rations: Rations, key: string, limit: number, periodMs: number): number {
  const now = Date.now();
  const known = rations.get(key);
  const { used, until } = known && known.until > now ? known : { used: 0, until: now + periodMs };
  if (used >= limit) return -1;
  rations.set(key, { used: used + 1, until });
  return limit - used - 1;
}
