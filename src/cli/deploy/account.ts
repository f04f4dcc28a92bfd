import * as z from "zod";
import { askChoice } from "../questions.ts";
import { isInteractive, type TerminalOptions, withProgress } from "../terminal.ts";
import { WranglerFailure } from "./failures.ts";
import { runWrangler } from "./wrangler.ts";

const secretList = z.array(z.object({ name: z.string() }));

export interface Existing {
  /** Set if the login has several, and one was chosen. */
  account: string | undefined;
  /** The names of the Worker's secrets. `undefined` if there is no such Worker yet. */
  secrets: string[] | undefined;
}

/** Looks at the Worker as it is now. A person is taken through the login and the choice of account on the way. */
export async function lookAtWorker(
  options: TerminalOptions,
  config: string,
  account: string | undefined,
  tried: string[] = [],
): Promise<Existing> {
  try {
    const { stdout } = await withProgress(options, "Asking Cloudflare", () =>
      runWrangler(["secret", "list", "--format", "json", "--config", config], { account }).catch((error) =>
        error instanceof WranglerFailure && error.kind === "absent"
          ? { stdout: undefined }
          : Promise.reject(error),
      ),
    );
    // A remark, such as that a proxy is in use, may come first.
    const list =
      stdout === undefined ? undefined : secretList.parse(JSON.parse(stdout.slice(stdout.search(/^\[/m))));
    return { account, secrets: list?.map(({ name }) => name) };
  } catch (error) {
    if (
      !(error instanceof WranglerFailure && error.kind && isInteractive(options)) ||
      tried.includes(error.kind)
    )
      throw error;
    const again = (chosen?: string) => lookAtWorker(options, config, chosen, [...tried, error.kind ?? ""]);
    if (error.kind === "login") {
      await runWrangler(["login"], { terminal: true });
      return again(account);
    }
    if (error.kind !== "accounts") throw error;
    const accounts = [...error.said.matchAll(/^ +`(.*)`: `(\w+)`/gm)].map(([, name, id]) => [id, name]);
    const question = { message: "Which Cloudflare account?", otherwise: "Set CLOUDFLARE_ACCOUNT_ID." };
    return again(await askChoice(options, { ...question, choices: Object.fromEntries(accounts) }));
  }
}
