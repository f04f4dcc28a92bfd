// This folder is bundled with a plugin and runs in its isolate. The host trusts nothing that it does.
import {
  type ChannelAccount,
  InputError,
  type Plugin,
  PluginError,
  type Registrations,
  registrationsOf,
  SettingsError,
} from "nahida-sdk";
import * as z from "zod";
import { failureOf, type Guest, type Invocation, PLACEHOLDER } from "../wire.ts";
import { type GuestContext, guestContext } from "./context.ts";
import { consult, declare } from "./declare.ts";
import { calls } from "./globals.ts";
import { noteTurn } from "./loops.ts";

function noLists(): never {
  throw new PluginError("Only a bundled plugin can have a tool source.");
}

function configOf({ id, config }: Plugin, given: unknown): unknown {
  const parsed = config?.safeParse(given ?? {});
  if (parsed?.error) throw new SettingsError(`plugins.${id} is wrong. ${z.prettifyError(parsed.error)}`);
  return parsed?.data;
}

/** The host has only the JSON Schema, which lacks refinements and transforms. */
function inputOf({ tools }: Registrations, index: number, given: unknown): unknown {
  const tool = tools[index];
  const parsed = tool?.input.safeParse(given);
  if (parsed?.error)
    throw new InputError(`The arguments of ${tool?.name} are wrong.\n${z.prettifyError(parsed.error)}`);
  return parsed?.data;
}

async function run(
  plugin: Plugin,
  registrations: Registrations,
  { handler, args, values }: Invocation,
  context: GuestContext,
): Promise<unknown> {
  if (handler === "declare") return declare(plugin, registrations);
  if ("config" in values) context.config = configOf(plugin, values.config);
  if (handler === "consult") return consult(registrations, context.config);

  const path = handler.split(".");
  const [kind, index, name] = path;
  const owner = path.slice(0, -1).reduce((at, key) => Reflect.get(at, key), registrations);
  const call = (...given: unknown[]) => Reflect.apply(Reflect.get(owner, path.at(-1) ?? ""), owner, given);
  if (kind === "tools" && name !== "polling") {
    const input = inputOf(registrations, Number(index), args[0]);
    return name === "charge" ? call(context.config, input) : call(input, context);
  }
  const result = await call(...args, context);
  if (kind !== "channels" || name !== "account") return result;
  const account: ChannelAccount = Object(result);
  return { name: account.name, startLink: account.startLink?.(PLACEHOLDER) };
}

/** The main module of a plugin's isolate. */
export function serve(plugin: Plugin | undefined): Guest {
  let registrations: Registrations | undefined;
  return {
    async invoke(invocation) {
      noteTurn();
      const stopping = new AbortController();
      const { context, flush } = guestContext(invocation, stopping.signal);
      const stop = (): void => stopping.abort();
      // It resolves when the host gives the call up. Answering then frees the isolate's place in the caller.
      const ended = invocation.door("ended", []).then(stop, stop);
      try {
        if (typeof plugin?.setup !== "function")
          throw new PluginError("Its default export must be what definePlugin returns.");
        registrations ??= registrationsOf(plugin, noLists);
        const known = registrations;
        const value = await Promise.race([
          calls.run(context, () => run(plugin, known, invocation, context)),
          ended,
        ]);
        if (value instanceof Response) return { value };
        return { value: invocation.wantsResult ? JSON.stringify(value) : undefined };
      } catch (error) {
        return { failure: failureOf(error) };
      } finally {
        await flush();
      }
    },
  };
}
