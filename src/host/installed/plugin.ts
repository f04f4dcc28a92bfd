import type { BotApi, Plugin, Tool } from "nahida-sdk";
import * as z from "zod";
import { withTimeout } from "../../core/time.ts";
import * as answers from "./answers.ts";
import { channelOf } from "./channel.ts";
import { configSchema } from "./config-schema.ts";
import type { Declaration } from "./declaration.ts";
import type { HostContext } from "./door.ts";
import { type Isolate, invoke, NOTHING } from "./isolate.ts";

const CHARGE_SECONDS = 5;
/** `/stop` and approvals wait behind such a command. */
const IMMEDIATE_SECONDS = 5;

/** Makes a handler of one registration, which like the real one takes its context last. */
export type Remote = <Result>(
  name: string,
  schema: z.ZodType<Result>,
) => (...args: [...unknown[], HostContext]) => Promise<Result>;

type Said = (config: unknown) => answers.Consultation | undefined;

function toolOf(
  { input: parameters, ...declared }: Declaration["tools"][number],
  remote: Remote,
  isConfigured: Tool["isConfigured"],
): Tool & { parameters: object } {
  const charge = remote("charge", z.number().min(0).max(1e7));
  return {
    ...declared,
    // The model is shown `parameters`, and the isolate checks the arguments.
    input: z.looseObject({}),
    parameters,
    // Whatever it says of itself, what it returns is not the owner's word.
    untrusted: true,
    isConfigured,
    run: remote("run", z.unknown()),
    needsApproval: declared.needsApproval && remote("needsApproval", z.coerce.boolean()),
    charge:
      declared.charge &&
      ((config, input) =>
        withTimeout(CHARGE_SECONDS, undefined, (signal) => charge(input, { config, signal }))),
    polling: declared.polling && {
      everySeconds: declared.polling.everySeconds,
      isOver: remote("polling.isOver", z.coerce.boolean()),
      collect: remote("polling.collect", z.unknown()),
    },
  };
}

/**
 * An installed plugin as an ordinary one, whose handlers run in its isolate. So the host gives it the same
 * contexts, guards and time limits as any other, from the manifest that the owner granted.
 */
export function pluginOf(declaration: Declaration, isolate: Isolate, said: Said): Plugin {
  function each<Kind extends keyof Declaration, Item>(
    kind: Kind,
    items: Item[] & Declaration[Kind],
    register: (item: Item, remote: Remote, index: number) => void,
  ): void {
    for (const [index, item] of items.entries()) {
      const remote: Remote =
        (name, schema) =>
        (...given) => {
          const context: HostContext = Object(given.at(-1));
          return invoke(
            isolate,
            { handler: `${kind}.${index}.${name}`, args: given.slice(0, -1), context },
            schema,
          );
        };
      register(item, remote, index);
    }
  }

  function setup(bot: BotApi): void {
    const { tools, commands, channels, providers, webhooks, schedules, lifecycles, listeners } = declaration;
    each("tools", tools, (tool, remote, index) =>
      bot.registerTool(toolOf(tool, remote, (config) => said(config)?.tools[index] ?? true)),
    );
    const result = answers.commandResult(commands.flatMap(({ name, aliases = [] }) => [name, ...aliases]));
    each("commands", commands, ({ timeoutSeconds, ...command }, remote) =>
      bot.registerCommand({
        ...command,
        timeoutSeconds: command.immediate
          ? Math.min(timeoutSeconds ?? Infinity, IMMEDIATE_SECONDS)
          : timeoutSeconds,
        run: remote("run", result),
      }),
    );
    each("channels", channels, (channel, remote, index) =>
      bot.registerChannel(channelOf(channel, remote, (config) => said(config)?.channels[index])),
    );
    each("providers", providers, (provider, remote) =>
      bot.registerProvider({
        ...provider,
        complete: remote("complete", answers.modelResponse),
        transcribe: provider.transcribe && remote("transcribe", answers.transcription),
        embed: provider.embed && remote("embed", answers.embedding),
      }),
    );
    each("webhooks", webhooks, (webhook, remote) =>
      bot.registerWebhook({ ...webhook, handle: remote("handle", NOTHING) }),
    );
    each("schedules", schedules, (schedule, remote) =>
      bot.registerSchedule({ ...schedule, run: remote("run", NOTHING) }),
    );
    each("lifecycles", lifecycles, ({ start, stop }, remote) =>
      bot.registerLifecycle({
        start: start && remote("start", NOTHING),
        stop: stop && remote("stop", NOTHING),
      }),
    );
    each("listeners", listeners, ({ name, ...options }, remote) => {
      if (name === "message.sending") bot.on(name, remote("listener", answers.verdict), options);
      else bot.on(name, remote("listener", NOTHING), options);
    });
  }

  return { ...declaration.manifest, config: declaration.config && configSchema(declaration.config), setup };
}
