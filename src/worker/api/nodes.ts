import type { Route } from "./route.ts";

export const NODE_ROUTES: Route[] = [];
