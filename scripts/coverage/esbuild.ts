// Stands in for esbuild in the Worker's build, and gives it the instrumented copies.
import * as esbuild from "esbuild";
import { instrumented } from "./files.ts";

const copies: esbuild.Plugin = {
  name: "instrumented",
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const contents = instrumented(path);
      return contents === undefined ? undefined : { contents, loader: "js" };
    });
  },
};

export function build(options: esbuild.BuildOptions): Promise<esbuild.BuildResult> {
  // The node that the Worker offers for download stays as it is.
  const added = options.platform === "node" ? [] : [copies];
  return esbuild.build({ ...options, plugins: [...(options.plugins ?? []), ...added] });
}
