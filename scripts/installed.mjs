// Lets the installed package run with the same files and paths as a clone. There are two differences: Node refuses to
// strip types under node_modules, so prepare.ts has done it, and nahida-sdk is no linked workspace.
import { readFileSync } from "node:fs";
import { registerHooks } from "node:module";

const SOURCE = new URL("../src/", import.meta.url).href;
const STRIPPED = new URL("../dist/stripped/", import.meta.url);

registerHooks({
  resolve(specifier, context, next) {
    const isSdk = /^nahida-sdk(\/|$)/.test(specifier);
    return next(specifier, isSdk ? { ...context, parentURL: `${SOURCE}sdk/package.json` } : context);
  },
  load(url, context, next) {
    if (!url.startsWith(SOURCE) || !url.endsWith(".ts")) return next(url, context);
    const source = readFileSync(new URL(url.slice(SOURCE.length).replace(/ts$/, "js"), STRIPPED));
    return { format: "module", source, shortCircuit: true };
  },
});
