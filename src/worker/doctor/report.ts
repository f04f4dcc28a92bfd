import * as z from "zod";
import { bare, isTree, mapKnown, type Tree } from "../../core/settings/shape.ts";
import type { Bot } from "../../host/bot.ts";

const ADDRESS = /\b[a-z]+:\/\/[^\s"'`)]*[^\s"'`).,]/gi;
const PERSONAL = /\S*@[\w.]*\w|-?\b\d{5,}\b|\b\d{1,3}(\.\d{1,3}){3}\b/g;

/** Numbers, switches and choices as they are, and the chosen models. Of any other text, only that it is there. */
export function settingsForReport({ settings, pluginSet }: Bot): Tree {
  const shown = mapKnown(pluginSet.schema, settings, (schema, value) => {
    if (Array.isArray(value)) return `[${value.length} listed]`;
    const inner = bare(schema);
    const isKnown = inner instanceof z.ZodObject || inner instanceof z.ZodRecord;
    const isPlain = typeof value === "number" || typeof value === "boolean" || inner instanceof z.ZodEnum;
    return isKnown || isPlain || value === undefined ? value : "[set]";
  });
  const { model, fallbackModels, speechModel, embeddingModel } = settings;
  return { ...(isTree(shown) && shown), model, fallbackModels, speechModel, embeddingModel };
}

/** Takes addresses, accounts and long numbers out of a finding. A host of the settings may be named bare. */
export function anonymizer(bot: Bot | undefined, origin: string): (text: string) => string {
  const addresses = JSON.stringify([origin, bot?.settings]).match(ADDRESS) ?? [];
  const hosts = addresses.flatMap((address) => URL.parse(address)?.hostname || []);
  return (text) =>
    hosts
      .reduce((rest, host) => rest.replaceAll(host, "[host]"), text.replace(ADDRESS, "[address]"))
      .replace(PERSONAL, (found) => (found === "@BotFather" ? found : "[hidden]"));
}
