import { spawn } from "node:child_process";
import { once } from "node:events";
import { median, timed } from "./figures.ts";

const times: number[] = [];
for (let call = 0; call < Number(process.argv[2]); call++)
  times.push(await timed(() => once(spawn("true"), "close")));
console.log(String(median(times)));
