import { startBot } from "../bot/harness.ts";
import { testExamples } from "./examples.ts";

testExamples("bundled", (variables) => startBot({ project: "sdk", variables }));
