import * as z from "zod";
import { TRIGGERS } from "../../sdk/services.ts";
import { defineRoute } from "../route.ts";
import { done, page, paging, time } from "../shapes.ts";

const role = z.enum(["owner", "member", "guest", "banned"]);
const trigger = z.enum(TRIGGERS);

export const listPeople = defineRoute({
  method: "get",
  path: "/people",
  summary: "Those who have a role, from an owner or from the settings, in the order of their identities",
  input: z.strictObject({
    ...paging,
    search: z.string().max(200).optional().describe("A part of the identity or the name."),
  }),
  output: page(
    z.object({
      identity: z.string(),
      person: z.string().describe("The identity that their files and facts are kept under."),
      name: z.string(),
      role: role.describe("The one in force."),
      inSettings: z
        .boolean()
        .describe("The settings list them, and only a change there takes that role away."),
      addedAt: time.nullable(),
    }),
  ),
});

export const setRole = defineRoute({
  method: "put",
  path: "/people/:identity/role",
  summary: "Give a person a role, ban them, or with null take away what they were given",
  input: z.strictObject({ role: role.nullable() }),
  output: z.object({
    role: role.nullable().describe("The one in force, since the settings can outrank it."),
  }),
});

export const erasePerson = defineRoute({
  method: "delete",
  path: "/people/:identity",
  summary: "Erase all that the bot holds of a person, on every account that they have linked",
  output: z.object({ erased: z.literal(true) }),
});

const choices = {
  enabled: z.boolean().nullable().describe("Whether its members are guests. Null follows the settings."),
  trigger: trigger.nullable(),
};

export const listGroups = defineRoute({
  method: "get",
  path: "/groups",
  summary: "The groups that have a session, or for which something was chosen",
  input: z.strictObject(paging),
  output: page(z.object({ id: z.string(), ...choices })),
});

export const changeGroup = defineRoute({
  method: "patch",
  path: "/groups/:id",
  summary: "Switch a group on or off, or choose what the bot answers there",
  input: z.strictObject(choices).partial(),
  output: done,
});

export const listRequests = defineRoute({
  method: "get",
  path: "/requests",
  summary: "What waits for an owner: strangers who ask to be let in, and tool calls",
  input: z.strictObject(paging),
  output: page(
    z.object({
      code: z.string(),
      kind: z.enum(["pairing", "call"]),
      subject: z.string().describe("The stranger's identity, or the call's session."),
      label: z.string().describe("The stranger's name, or the tool's."),
      expiresAt: time,
      call: z
        .object({ by: z.string(), arguments: z.string().describe("JSON, with hidden characters spelt out.") })
        .optional(),
    }),
  ),
});

export const decideRequest = defineRoute({
  method: "post",
  path: "/requests/:code",
  summary: "Approve or deny a request",
  input: z.strictObject({ choice: z.enum(["approve", "deny"]) }),
  output: done,
});
