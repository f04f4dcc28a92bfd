import { OpenAI } from "openai/client";

/** Every option that would default to an `OPENAI_*` variable is given. */
class Client extends OpenAI {
  constructor() {
    super({
      apiKey: "set for each request",
      adminAPIKey: null,
      baseURL: null,
      organization: null,
      project: null,
      webhookSecret: null,
      logLevel: "off",
      maxRetries: 0,
    });
    // No option turns OPENAI_CUSTOM_HEADERS off.
    this._options.defaultHeaders = undefined;
  }
}

export const openai = new Client();
