import { expect, test } from "vitest";
import { EXPECTED_REPLIES, killAndRestart } from "../../bench/recovery.ts";

test("after SIGKILL with 20 chats waiting on the model, a restart answers each of them once", async () => {
  expect((await killAndRestart()).replies).toEqual(EXPECTED_REPLIES);
}, 90_000);
