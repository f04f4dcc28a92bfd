import { InputError } from "nahida-sdk";
import * as routes from "../../api/routes/people.ts";
import { DONE } from "../../api/shapes.ts";
import { roleOf } from "../../core/access.ts";
import { audit } from "../../durable/audit.ts";
import { freshBot } from "../../durable/current-bot.ts";
import { system } from "../../durable/env.ts";
import { requireIdentity } from "../../host/channels.ts";
import { changeGroup } from "../../store/groups.ts";
import { identitiesOf, setRole } from "../../store/people.ts";
import { pageOfGroups, pageOfPeople } from "../../store/rosters.ts";
import { ADMIN, databaseOf, handle } from "./handler.ts";
import { pageOf } from "./pages.ts";

export const PEOPLE = [
  handle(routes.listPeople, async ({ cursor, search, limit }, { env }) => {
    const { settings } = await freshBot(env);
    const listed = [...settings.owners, ...settings.members, ...settings.guests];
    const rows = await pageOfPeople(await databaseOf(env), listed, {
      after: cursor,
      search,
      limit: limit + 1,
    });
    const people = rows.map(({ person, role, ...row }) => {
      const identities = [row.identity, person ?? row.identity];
      const inForce = roleOf(settings, { identities, stored: role ? [role] : [] }) ?? "guest";
      return {
        ...row,
        person: person ?? row.identity,
        role: inForce,
        inSettings: listed.includes(row.identity),
      };
    });
    return pageOf(people, limit, ({ identity }) => identity);
  }),
  handle(routes.setRole, async ({ role }, { env, params: { identity } }) => {
    const bot = await freshBot(env);
    requireIdentity(bot, identity);
    const database = await databaseOf(env);
    const identities = await identitiesOf(database, identity);
    await setRole(database, identities, role);
    await audit(env, {
      ...ADMIN,
      event: "role.changed",
      subject: identity,
      detail: { role: role ?? "none" },
    });
    return {
      role:
        roleOf(bot.settings, { identities: [identity, identities[0]], stored: role ? [role] : [] }) ?? null,
    };
  }),
  handle(routes.erasePerson, async (_, { env, params: { identity } }) => {
    requireIdentity(await freshBot(env), identity);
    await system(env).erase(identity);
    await audit(env, { ...ADMIN, event: "person.erased", subject: identity });
    return { erased: true } as const;
  }),
  handle(routes.listGroups, async ({ cursor, limit }, { env }) => {
    const rows = await pageOfGroups(await databaseOf(env), { after: cursor, limit: limit + 1 });
    return pageOf(rows, limit, ({ id }) => id);
  }),
  handle(routes.changeGroup, async (choices, { env, params: { id } }) => {
    const { registry } = await freshBot(env);
    if (!registry.channels.has(/^([a-z0-9-]+):\S{1,100}$/.exec(id)?.[1] ?? ""))
      throw new InputError("A group's id is a channel and the chat's id on it, as status shows it there.");
    await changeGroup(await databaseOf(env), { id, ...choices });
    await audit(env, {
      ...ADMIN,
      event: "group.changed",
      subject: id,
      detail: { to: JSON.stringify(choices) },
    });
    return DONE;
  }),
];
