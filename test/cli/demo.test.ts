import { expect, test } from "vitest";
import { Sandbox } from "./launch.ts";

test("the demo plays a conversation with tool calls, and says that the model is scripted", async () => {
  await using sandbox = new Sandbox();
  const demo = sandbox.nahida(["demo"]);
  expect((await demo.ended).code, demo.output()).toBe(0);
  expect(demo.output()).toMatch(/scripted.*workspace_write.*workspace_read.*says: .*Water the lotus/s);
}, 60_000);
