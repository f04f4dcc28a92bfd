import { rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ApiError } from "../../node/exit-codes.ts";
import { connect } from "../api.ts";
import { buildOnce } from "../build.ts";
import { placeConsole } from "../build-console.ts";
import { deploymentFile, secretsFile } from "../data-folder.ts";
import { lookAtWorker } from "../deploy/account.ts";
import { arrival } from "../deploy/arrival.ts";
import { type Choices, domainOf, hasBucket, withChoices } from "../deploy/config-edits.ts";
import { remember } from "../deploy/record.ts";
import { planSecrets, type SecretOptions } from "../deploy/secrets.ts";
import { runWrangler } from "../deploy/wrangler.ts";
import { describeSetup, hasProblems } from "../next-steps.ts";
import type { Project } from "../project.ts";
import { confirm } from "../questions.ts";
import { endWithProblems, isInteractive, note, print, withProgress } from "../terminal.ts";
import { tryOut } from "../trial.ts";
import { readVariablesFile, type Variables } from "../variables.ts";
import { parseWranglerConfig, readWranglerText, type WranglerConfig } from "../wrangler-config.ts";

interface DeployOptions extends Choices, SecretOptions {
  data: string;
  url?: string;
  dryRun?: boolean;
  trial: boolean;
  wait: number;
}

/** What is about to be deployed. */
interface Plan {
  /** wrangler.toml as it is, and with the flags' changes. */
  text: { before: string; after: string };
  config: WranglerConfig;
  file: Variables;
  record: Variables;
  localKey: string | undefined;
}

async function buildAndTry(project: Project, options: DeployOptions, plan: Plan): Promise<void> {
  const bundle = await withProgress(options, "Building", async () => {
    await placeConsole(dirname(project.wranglerFile));
    return buildOnce(project);
  });
  if (!options.trial) return;
  const given = Object.entries(plan.file).filter(([name]) => !(name in plan.config.vars));
  await withProgress(options, "Trying it on this machine", () =>
    tryOut(bundle, plan.config, Object.fromEntries(given)),
  );
}

function summary({ config }: Plan, secrets: Variables) {
  const [domain, names] = [domainOf(config) ?? null, Object.keys(secrets).sort()];
  const lines = [
    `Large files: ${hasBucket(config) ? "in R2" : "in the bot's databases"}`,
    `Secrets: ${names.join(", ") || "unchanged"}`,
  ];
  return { answer: { name: config.name, domain, r2: hasBucket(config), secrets: names }, lines };
}

/** Needs no account, so it plans for a new bot unless the folder has deployed one. */
async function dryRun(project: Project, options: DeployOptions, plan: Plan): Promise<void> {
  const { config, record } = plan;
  const existing = record.URL ? Object.keys(record) : [];
  const { upload } = await planSecrets(options, { ...plan, existing, vars: Object.keys(config.vars) });
  // Beside the real file, since its paths are relative.
  const draft = join(dirname(project.wranglerFile), `.wrangler-${process.pid}.toml`);
  writeFileSync(draft, plan.text.after);
  await withProgress(options, "Checking it with wrangler", () =>
    runWrangler(["deploy", "--dry-run", "--config", draft]),
  ).finally(() => rmSync(draft));
  const { answer, lines } = summary(plan, upload);
  print(options, { ...answer, dryRun: true }, [
    `Would deploy ${config.name} at ${answer.domain ?? "workers.dev"}. Nothing was uploaded.`,
    ...lines,
  ]);
}

/** Asks before each step that could cost someone their data or their site. */
async function confirmRisks(
  options: DeployOptions,
  plan: Plan,
  existing: string[] | undefined,
): Promise<void> {
  const { config, record, text } = plan;
  if (existing && !existing.includes("NAHIDA_SECRET_KEY"))
    await confirm(options, `A Worker named ${config.name} exists, and is no running Nahida bot. Replace it?`);
  const hadBucket = record.R2 === "yes" || hasBucket(parseWranglerConfig("", text.before));
  if (existing && hadBucket && !hasBucket(config))
    await confirm(options, "The bot cannot read the files in its R2 bucket until it is bound again. Go on?");
  // Wrangler asks about a clash only if it has the terminal.
  const domain = domainOf(config);
  const isNew = record.URL ? domain !== record.DOMAIN : !existing || options.domain !== undefined;
  if (domain && isNew && !isInteractive(options))
    await confirm(options, `Any DNS record or Worker that ${domain} has now would be replaced. Go on?`);
}

function warnOfLocalAddresses(secrets: Variables): void {
  for (const [name, value] of Object.entries(secrets)) {
    if (/^\w+:\/\/(localhost|[\d.]+|\[.*\])(:|\/|$)/.test(value))
      note(
        `${name} is an IP address or localhost, which a deployed bot cannot reach. Give it a public name.`,
      );
  }
}

export async function deploy(project: Project, options: DeployOptions): Promise<void> {
  const { data } = options;
  const path = project.wranglerFile;
  const before = readWranglerText(path);
  const after = withChoices(path, before, options);
  const [file, record] = [readVariablesFile(project.variablesFile), readVariablesFile(deploymentFile(data))];
  const config = parseWranglerConfig(path, after);
  const localKey = file.NAHIDA_SECRET_KEY ?? readVariablesFile(secretsFile(data)).NAHIDA_SECRET_KEY;
  const plan = { text: { before, after }, config, file, record, localKey };
  await buildAndTry(project, options, plan);
  if (options.dryRun) return dryRun(project, options, plan);

  const { account, secrets: existing } = await lookAtWorker(options, path, record.ACCOUNT);
  const known = { ...plan, existing: existing ?? [], vars: Object.keys(config.vars) };
  const { upload, token } = await planSecrets(options, known);
  await confirmRisks(options, plan, existing);
  // Wrangler's deploy passes over this refusal, and then fails for another reason.
  if (hasBucket(config) && (options.r2 || !existing))
    await withProgress(options, "Checking R2", () =>
      runWrangler(["r2", "bucket", "list", "--config", path], { account }),
    );
  if (!options.json) warnOfLocalAddresses(upload);

  // Before the upload, which can go through even if wrangler then fails.
  remember(data, {
    ACCOUNT: account,
    NAHIDA_ADMIN_TOKEN: record.NAHIDA_ADMIN_TOKEN ?? upload.NAHIDA_ADMIN_TOKEN,
    NAHIDA_SECRET_KEY: upload.NAHIDA_SECRET_KEY,
  });
  if (after !== before) writeFileSync(path, after);
  const terminal = isInteractive(options);
  const send = () => runWrangler(["deploy", "--config", path], { terminal, account, secrets: upload });
  const { targets } = await (terminal ? send() : withProgress(options, "Uploading", send));
  if (!targets) throw new ApiError("cancelled", "Wrangler stopped before it had deployed.");

  const domain = domainOf(config);
  const publicUrl = domain ? `https://${domain}` : targets.find((target) => target.startsWith("https://"));
  const url = options.url ?? publicUrl;
  remember(data, {
    NAHIDA_ADMIN_TOKEN: upload.NAHIDA_ADMIN_TOKEN,
    URL: url,
    DOMAIN: domain ?? "",
    R2: hasBucket(config) ? "yes" : "no",
  });
  if (!url)
    throw new ApiError("unreachable", "The bot is deployed, with no address.", "Give it one with --domain.");

  await withProgress(options, `Waiting for ${url}`, () => arrival(url, token, options.wait));
  // One from the environment is kept only now, since it may have been meant for another bot.
  remember(data, { NAHIDA_ADMIN_TOKEN: token });
  const setup = await withProgress(options, "Registering webhooks", () =>
    connect(url, token).setup({ url: publicUrl, registerWebhooks: true }),
  );
  const { answer, lines } = summary(plan, upload);
  const left = Object.keys(file).filter(
    (name) => !(name in upload || name in config.vars || existing?.includes(name)),
  );
  print(options, { ...answer, url: publicUrl ?? url, ...setup }, [
    `Deployed ${config.name}. Its console is at ${publicUrl ?? url}`,
    `Log in with NAHIDA_ADMIN_TOKEN from ${deploymentFile(data)}, and keep a copy of that file.`,
    ...lines,
    ...(left.length > 0 ? [`Only in .dev.vars: ${left.join(", ")}. --secret NAME uploads one.`] : []),
    ...(record.DOMAIN && !domain
      ? [`${record.DOMAIN} still leads to it, until you remove that in the Worker's settings on Cloudflare.`]
      : []),
    describeSetup(setup, publicUrl ?? url),
  ]);
  if (hasProblems(setup)) endWithProblems();
}
