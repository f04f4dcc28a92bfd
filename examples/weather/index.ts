// A tool: the model calls it, and it asks a web service.
import { definePlugin, NahidaError } from "nahida-sdk";
import * as z from "zod";

const forecast = z.object({ current: z.object({ temperature_2m: z.number() }) });

export default definePlugin({
  id: "weather",
  name: "Weather",
  version: "1.0.0",
  sdk: "^0.1.0",
  permissions: { network: [{ config: "url" }] },
  config: z.object({
    url: z.url().default("https://api.open-meteo.com").describe("An Open-Meteo server."),
    unit: z.enum(["celsius", "fahrenheit"]).default("celsius"),
  }),
  setup(bot) {
    bot.registerTool({
      name: "weather_now",
      description: "The current temperature at a coordinate.",
      input: z.object({ latitude: z.number().min(-90).max(90), longitude: z.number().min(-180).max(180) }),
      role: "guest",
      retrySafe: true,
      async run({ latitude, longitude }, { config, fetch, signal }) {
        const query = `latitude=${latitude}&longitude=${longitude}&temperature_unit=${config.unit}`;
        const url = new URL(`/v1/forecast?current=temperature_2m&${query}`, config.url);
        const response = await fetch(url, { signal });
        if (!response.ok) throw new NahidaError(`The weather service answered ${response.status}.`);
        const { current } = forecast.parse(await response.json());
        return `${current.temperature_2m} degrees ${config.unit}`;
      },
    });
  },
});
