import { ModelError, type ProviderContext } from "nahida-sdk";

export function runOnBinding(
  { model, inputs, headers }: { model: string; inputs: object; headers?: Record<string, string> },
  { connection, signal }: ProviderContext,
): Promise<Response> {
  if (!connection.ai) {
    throw new ModelError("auth", "This Worker has no Workers AI binding.", {
      fix: "Add an [ai] binding to wrangler.toml and deploy, or set another provider's key.",
    });
  }
  const options = {
    returnRawResponse: true as const,
    signal,
    extraHeaders: { ...connection.headers, ...headers },
  };
  return connection.ai.run(model, inputs, options);
}
