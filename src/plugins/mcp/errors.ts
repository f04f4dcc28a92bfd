import {
  InsufficientScopeError,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
} from "@modelcontextprotocol/client";
import { NahidaError } from "nahida-sdk";
import * as z from "zod";

const CHECK_URL = "Check its url, which usually ends in /mcp. The older SSE transport is not supported.";
const CHECK_KEY = "Check its headers, such as Authorization. Signing in with OAuth is not supported.";

function statusError({ status, data }: SdkHttpError): NahidaError {
  if (status === 401 || status === 403)
    return new NahidaError(`The server refused access (HTTP ${status}).`, { fix: CHECK_KEY });
  if (status === 404 || status === 405)
    return new NahidaError(`There is no MCP server at that address (HTTP ${status}).`, { fix: CHECK_URL });
  if (status < 400) {
    return new NahidaError(`The server redirects elsewhere (HTTP ${status}).`, {
      fix: "Set its url to the final address.",
    });
  }
  const words = typeof data?.text === "string" && !data.text.trimStart().startsWith("<") ? data.text : "";
  return new NahidaError(`The server answered HTTP ${status}. ${words}`.trim());
}

function isNotMcp(error: unknown): boolean {
  if (error instanceof SyntaxError || error instanceof z.ZodError) return true;
  if (!(error instanceof SdkError)) return false;
  return error.code === SdkErrorCode.ClientHttpUnexpectedContent || isNotMcp(error.cause);
}

/** The library's error, in words that say what to mend. */
export function explained(error: unknown): unknown {
  if (error instanceof SdkHttpError) return statusError(error);
  if (error instanceof InsufficientScopeError)
    return new NahidaError("The server's key lacks a scope that this needs (HTTP 403).");
  if (error instanceof ProtocolError) return new NahidaError(`MCP error ${error.code}: ${error.message}`);
  if (isNotMcp(error)) return new NahidaError("What answers at that address is not MCP.", { fix: CHECK_URL });
  return error;
}
