/** Made by the build from nahida.config.ts, nahida.yaml and package.json. */
declare module "nahida:project" {
  export const plugins: import("nahida-sdk").Plugin[];
  export const settingsFile: Record<string, unknown>;
  export const version: string;
}

/** The node, as one file that Node 20 runs. */
declare module "nahida:node" {
  export const source: string;
}
