import * as z from "zod";
import { defineRoute } from "../route.ts";
import { done, page, paging, time } from "../shapes.ts";

export const listWorkspaces = defineRoute({
  method: "get",
  path: "/workspaces",
  summary: "The workspaces, and the deleted ones that can still be restored",
  input: z.strictObject(paging),
  output: page(
    z.object({
      name: z.string(),
      description: z.string(),
      template: z.string(),
      madeBy: z.string(),
      madeAt: time.optional(),
      activeOn: z.string().optional().describe("The last UTC day on which a chat used it."),
      isDefault: z.boolean(),
      erasedAt: time.optional().describe("Set if it is deleted: until then it can be restored."),
    }),
  ),
});

export const createWorkspace = defineRoute({
  method: "post",
  path: "/workspaces",
  summary: "Make a workspace",
  input: z.strictObject({
    name: z.string(),
    template: z.string().optional().describe("A built-in one, or `copy:NAME`."),
    description: z.string().optional(),
  }),
  output: z.object({ name: z.string() }),
});

export const makeDefaultWorkspace = defineRoute({
  method: "post",
  path: "/workspaces/:workspace/default",
  summary: "Make a workspace the one that new chats start in",
  output: done,
});

export const deleteWorkspace = defineRoute({
  method: "delete",
  path: "/workspaces/:workspace",
  summary: "Delete a workspace. It can be restored for 30 days",
  output: done,
});

export const restoreWorkspace = defineRoute({
  method: "post",
  path: "/workspaces/:workspace/restore",
  summary: "Bring back a deleted workspace",
  output: done,
});

export const listSpaces = defineRoute({
  method: "get",
  path: "/spaces",
  summary: "The people and groups that have files or facts of their own. There is always `shared` besides",
  input: z.strictObject({ ...paging, search: z.string().max(200).optional().describe("A part of the id.") }),
  output: page(z.object({ id: z.string(), name: z.string() })),
});
