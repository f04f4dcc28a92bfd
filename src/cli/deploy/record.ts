import { deploymentFile, makeDataFolder, writeSecrets } from "../data-folder.ts";
import { readVariablesFile, type Variables } from "../variables.ts";

/** Adds to what the folder remembers of its deployed bot. */
export function remember(dataDir: string, news: Partial<Variables>): void {
  makeDataFolder(dataDir);
  const path = deploymentFile(dataDir);
  const given = Object.entries(news).filter(([, value]) => value !== undefined);
  const known = readVariablesFile(path);
  const key = known.NAHIDA_SECRET_KEY;
  // This may be the only copy, and the bot that was deployed before and its backups still need it.
  if (key && (news.NAHIDA_SECRET_KEY ?? key) !== key) known[`FORMER_SECRET_KEY_${Date.now()}`] = key;
  const lines = Object.entries({ ...known, ...Object.fromEntries(given) }).map(([name, value = ""]) => {
    const quote = /^[\w.:/-]*$/.test(value) ? "" : value.includes("'") ? "`" : "'";
    return `${name}=${quote}${value}${quote}`;
  });
  writeSecrets(path, [
    "# Written by `nahida deploy`. Keep a copy: Cloudflare never shows a secret again.",
    ...lines,
  ]);
}
