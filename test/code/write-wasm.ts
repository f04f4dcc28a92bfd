import { readFileSync, writeFileSync } from "node:fs";
import { meter } from "../../src/plugins/code/meter.ts";

const PUBLISHED = new URL(import.meta.resolve("@jitl/quickjs-wasmfile-release-sync/wasm"));
export const METERED = new URL("../../src/plugins/code/quickjs.wasm", import.meta.url);

export const makeWasm = () => meter(readFileSync(PUBLISHED));

if (import.meta.main) writeFileSync(METERED, makeWasm());
