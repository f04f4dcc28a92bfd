import { version } from "nahida:project";
import * as z from "zod";
import type { Route } from "./route.ts";

const failure = z.object({
  error: z.object({ code: z.string(), message: z.string(), fix: z.string().optional() }),
});

function schemaOf(schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return rest;
}

function json(schema: object): object {
  return { content: { "application/json": { schema } } };
}

function operation({ method, path, summary, input, output }: Route): object {
  const given = input && schemaOf(input, "input");
  const query = method === "get" ? Object.entries(given?.properties ?? {}) : [];
  return {
    summary,
    parameters: [
      ...Array.from(path.matchAll(/:(\w+)/g), ([, name]) => ({
        name,
        in: "path",
        required: true,
        schema: { type: "string" },
      })),
      ...query.map(([name, schema]) => ({
        name,
        in: "query",
        required: given?.required?.includes(name) ?? false,
        schema,
      })),
    ],
    requestBody: method !== "get" && given ? json(given) : undefined,
    responses: {
      200: { description: "Done.", ...json(schemaOf(output, "output")) },
      default: { description: "Failed.", ...json({ $ref: "#/components/schemas/Failure" }) },
    },
  };
}

export function openApiDocument(routes: Route[]): object {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, "{$1}");
    paths[path] = { ...paths[path], [route.method]: operation(route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Nahida", version },
    servers: [{ url: "/api/v1" }],
    security: [{ adminToken: [] }],
    components: {
      securitySchemes: { adminToken: { type: "http", scheme: "bearer" } },
      schemas: { Failure: schemaOf(failure, "output") },
    },
    paths,
  };
}
