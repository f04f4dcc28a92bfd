import { listAudit } from "../../api/routes/audit.ts";
import { readAudit } from "../../store/audit.ts";
import { databaseOf, handle } from "./handler.ts";
import { numberIn, pageOf } from "./pages.ts";

export const AUDIT = [
  handle(listAudit, async ({ cursor, limit, ...filters }, { env }) => {
    const rows = await readAudit(await databaseOf(env), {
      ...filters,
      before: numberIn(cursor),
      limit: limit + 1,
    });
    return pageOf(rows, limit, ({ id }) => id);
  }),
];
