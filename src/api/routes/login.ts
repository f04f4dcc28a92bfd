import * as z from "zod";
import { defineRoute } from "../route.ts";
import { done, time } from "../shapes.ts";

export const logIn = defineRoute({
  method: "post",
  path: "/login",
  summary: "Trade the admin token, sent as a Bearer token, for a login cookie",
  output: z.object({ expiresAt: time }),
});

export const checkLogin = defineRoute({
  method: "get",
  path: "/login",
  summary: "Succeed if the cookie or the token is good. It works while the settings are broken, too",
  output: done,
});

export const logOut = defineRoute({
  method: "delete",
  path: "/login",
  summary: "End this login, for every copy of its cookie",
  output: done,
});
