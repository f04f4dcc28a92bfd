import { dirname, relative } from "node:path";
import { buildWorker } from "../build.ts";
import { placeConsole } from "../build-console.ts";
import type { Project } from "../project.ts";

export async function build(project: Project): Promise<void> {
  await placeConsole(dirname(project.wranglerFile));
  const { modules, wasm, rebuilt } = await buildWorker(project);
  const bytes = Object.values({ ...modules, ...wasm }).reduce(
    (sum, body) => sum + Buffer.byteLength(body),
    0,
  );
  const folder = relative(".", project.outDir);
  console.log(rebuilt ? `Built ${folder} (${Math.round(bytes / 1024)} KiB).` : `${folder} is up to date.`);
}
