import { writeFileSync } from "node:fs";
import type { Output } from "../../api/route.ts";
import { runDoctor } from "../../api/routes/doctor.ts";
import { type Project, VERSION } from "../project.ts";
import { findBot, type RemoteOptions } from "../remote.ts";
import { columns, endWithProblems, note, print, withProgress } from "../terminal.ts";

interface DoctorOptions extends RemoteOptions {
  publicUrl?: string;
  modelCalls: boolean;
  report?: string;
}

type Findings = Output<typeof runDoctor>["findings"];

/** One line for each area that is well, and the troubles below them, where the eye lands. */
function linesOf(findings: Findings): string[] {
  const troubles = findings.filter(({ level }) => level !== "ok");
  const well = Map.groupBy(
    findings.filter(({ area }) => !troubles.some((trouble) => trouble.area === area)),
    ({ area }) => area,
  );
  const errors = troubles.filter(({ level }) => level === "error").length;
  return [
    ...columns([...well].map(([area, own]) => ["ok", area, own.map(({ message }) => message).join(" ")])),
    ...troubles.map(({ level, area, message, fix }) => `\n${level}: ${area}: ${message}\n  ${fix}`),
    troubles.length === 0 ? "\nAll is well." : `\nErrors: ${errors}. Warnings: ${troubles.length - errors}.`,
  ];
}

export async function doctor(project: Project, options: DoctorOptions): Promise<void> {
  const api = findBot(project, options);
  const { publicUrl: url, modelCalls: callModels, report: path } = options;
  const answer = await withProgress(options, `Checking ${api.url}`, () =>
    api.call(runDoctor, { url, callModels, report: path !== undefined }),
  );
  if (path !== undefined) {
    const command = { version: VERSION, node: process.version, platform: process.platform };
    writeFileSync(path, `${JSON.stringify({ command, ...answer }, null, 2)}\n`);
  }
  print(options, answer, [`Nahida ${answer.version}`, ...linesOf(answer.findings)]);
  if (path !== undefined) note(`Wrote ${path}. Read it before you pass it on.`);
  if (answer.findings.some(({ level }) => level === "error")) endWithProblems();
}
