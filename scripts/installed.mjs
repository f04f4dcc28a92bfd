// Lets the installed package run from the same sources as a clone. There are two differences: Node refuses to strip
// types under node_modules, and nahida-sdk is no linked workspace.
import { readFileSync } from "node:fs";
import { registerHooks, stripTypeScriptTypes } from "node:module";

const ROOT = new URL("..", import.meta.url).href;

// Node warns once that the function is experimental, which says nothing to a user of a pinned Node.
const { emitWarning } = process;
process.emitWarning = () => undefined;
stripTypeScriptTypes("");
process.emitWarning = emitWarning;

registerHooks({
  resolve(specifier, context, next) {
    const isSdk = /^nahida-sdk(\/|$)/.test(specifier);
    return next(specifier, isSdk ? { ...context, parentURL: `${ROOT}src/sdk/package.json` } : context);
  },
  load(url, context, next) {
    if (!url.startsWith(ROOT) || !url.endsWith(".ts")) return next(url, context);
    const source = stripTypeScriptTypes(readFileSync(new URL(url), "utf8"));
    return { format: "module", source, shortCircuit: true };
  },
});
