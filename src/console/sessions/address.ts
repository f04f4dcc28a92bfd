export function sessionAddress(session: string, tab?: "runs" | "undelivered"): string {
  return `/sessions/${encodeURIComponent(session)}${tab ? `/${tab}` : ""}`;
}
