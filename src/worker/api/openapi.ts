import { version } from "nahida:project";
import * as z from "zod";
import { API_ROOT, PARAMETER, type Route, takesQuery } from "../../api/route.ts";
import { failure } from "../../api/shapes.ts";

function schemaOf(schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return rest;
}

function json(schema: object): object {
  return { content: { "application/json": { schema } } };
}

function raw(type: string): object {
  return { content: { [type]: {} } };
}

function operation(route: Route): object {
  const { path, summary, input, upload, output } = route;
  const given = input && schemaOf(input, "input");
  const query = takesQuery(route) ? Object.entries(given?.properties ?? {}) : [];
  return {
    summary,
    parameters: [
      ...Array.from(path.matchAll(PARAMETER), ([, name]) => ({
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
    requestBody: upload ? raw(upload) : given && !takesQuery(route) ? json(given) : undefined,
    responses: {
      200: {
        description: "Done.",
        ...(typeof output === "string" ? raw(output) : json(schemaOf(output, "output"))),
      },
      default: { description: "Failed.", ...json({ $ref: "#/components/schemas/Failure" }) },
    },
  };
}

export function openApiDocument(routes: Route[]): object {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.path.replace(PARAMETER, "{$1}");
    paths[path] = { ...paths[path], [route.method]: operation(route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Nahida", version },
    servers: [{ url: API_ROOT }],
    security: [{ adminToken: [] }],
    components: {
      securitySchemes: { adminToken: { type: "http", scheme: "bearer" } },
      schemas: { Failure: schemaOf(failure, "output") },
    },
    paths,
  };
}
