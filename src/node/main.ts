// The entry of the bundle that a bot serves.
import { nodeCommand } from "./command-line.ts";
import { report } from "./exit-codes.ts";

await nodeCommand(process.argv.slice(2)).catch(report);
