import { expect, onTestFinished, test, vi } from "vitest";
import { withClient } from "../../src/plugins/mcp/http.ts";
import { until } from "../bot/harness.ts";
import { startMcp } from "./servers.ts";

test.each(["server/discover", "initialize", "notifications/initialized", "tools/call"])(
  "a call that is stopped during %s leaves no timer and no connection",
  async (stage) => {
    const stop = new AbortController();
    const mcp = await startMcp({
      intercept({ method }) {
        if (method === stage) stop.abort(new Error("Stopped."));
        return method === stage;
      },
    });
    const [set, clear] = [vi.spyOn(globalThis, "setTimeout"), vi.spyOn(globalThis, "clearTimeout")];
    onTestFinished(() => vi.restoreAllMocks());
    const call = withClient(
      { url: mcp.url, headers: {} },
      { fetch, signal: stop.signal },
      (client, options) => client.callTool({ name: "ping" }, options),
    );
    await expect(call).rejects.toThrow("Stopped.");

    // Node's own fetch sets shorter ones.
    const timers = set.mock.results.filter((_, at) => [2000, 900_000].includes(set.mock.calls[at][1]));
    expect(timers.length).toBeGreaterThan(1);
    await until(() => {
      expect(timers.filter(({ value }) => !clear.mock.calls.flat().includes(value))).toEqual([]);
      expect(mcp.open).toBe(0);
    });
  },
);
