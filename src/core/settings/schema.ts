import { LANGUAGES, MODEL_TAGS, REASONING_LEVELS, secret, TRIGGERS } from "nahida-sdk";
import * as z from "zod";
import { isTimeZone } from "../time.ts";

const identities = z
  .array(z.string().regex(/^[a-z0-9-]+:[^\s@]+$/, "expected <channel>:<user id>, such as telegram:12345"))
  .default([]);

const seconds = (initial: number, most: number): z.ZodDefault<z.ZodNumber> =>
  z.number().positive().max(most).default(initial);

const tokens = (initial: number): z.ZodDefault<z.ZodInt> => z.int().min(0).default(initial);

const price = z.number().min(0);

const model = z.strictObject({
  contextTokens: z.int().min(1024).optional().describe("The model's context window."),
  maxOutputTokens: z.int().min(16).optional().describe("The most it may write in one step."),
  tools: z.boolean().optional().describe("Whether it can call tools."),
  images: z.boolean().optional().describe("Whether it can see images."),
  tags: z.array(z.enum(MODEL_TAGS)).optional().describe("The jobs that it is chosen for."),
  price: z
    .strictObject({ input: price, output: price, cached: price.optional(), cacheWrite: price.optional() })
    .optional()
    .describe("What a million tokens cost, in any one currency. The cache prices default to `input`."),
});

const provider = z.strictObject({
  type: z.string().optional().describe("The kind of provider. Defaults to the provider's own id."),
  baseUrl: z.string().optional().describe("Where its API is. Presets have their own."),
  apiKey: secret().optional().describe("Its API key."),
  headers: z.record(z.string(), secret()).default({}).describe("Extra HTTP headers."),
  models: z.record(z.string(), model).default({}).describe("Its models, by id. The first is the default."),
});

/** Every setting but the plugins' own. The descriptions are the reference page. */
export const coreSettings = z.strictObject({
  name: z.string().min(1).max(64).default("Nahida").describe("What the bot calls itself."),
  language: z
    .enum(LANGUAGES)
    .default("en")
    .describe("The language of the bot's own messages, for people whose app is in neither."),
  timeZone: z
    .string()
    .refine(isTimeZone, "expected an IANA time zone, such as Europe/Berlin or Asia/Shanghai")
    .default("UTC")
    .describe("The time zone of chats that have not chosen one."),
  access: z
    .enum(["pairing", "allowlist", "open"])
    .default("pairing")
    .describe("What a stranger gets: a code for an owner to approve, silence, or service as a guest."),
  owners: identities.describe("Identities that are owners, besides whoever claimed the bot."),
  members: identities.describe("Identities that are members."),
  guests: identities.describe("Identities that are guests, besides those whom an owner approved."),
  model: z.string().optional().describe("The model that answers. Defaults to that of the first provider."),
  fallbackModels: z
    .array(z.string())
    .max(5)
    .default([])
    .describe("Models that are tried, in order, when it fails."),
  speechModel: z
    .string()
    .optional()
    .describe("The model that transcribes voice messages, as `provider/model`."),
  embeddingModel: z
    .string()
    .optional()
    .describe("The model that lets memory be searched by meaning, as `provider/model`."),
  providers: z
    .record(z.string().regex(/^[a-z0-9-]+$/), provider)
    .default({})
    .describe("Providers, by id."),
  agent: z
    .strictObject({
      maxSteps: z
        .int()
        .min(1)
        .max(500)
        .default(50)
        .describe("Model calls in one run. The last has no tools."),
      retries: z.int().min(0).max(10).default(3).describe("Further tries of a model call that failed."),
      timeoutSeconds: seconds(600, 840).describe("How long one model call may take."),
      maxOutputTokens: z
        .int()
        .min(16)
        .max(131_072)
        .default(16_384)
        .describe("The most that one model call may write."),
      silentReplies: z.boolean().default(true).describe("Whether the model may stay silent with `NO_REPLY`."),
    })
    .prefault({}),
  context: z
    .strictObject({
      maxTokens: z
        .int()
        .min(1024)
        .max(1_000_000)
        .default(64_000)
        .describe("The most that a request holds, however much the model could read."),
      summaries: z.boolean().default(true).describe("Whether old messages are summarised or only left out."),
    })
    .prefault({}),
  reasoning: z
    .strictObject({
      level: z.enum(REASONING_LEVELS).optional().describe("How hard models think. Unset leaves it to each."),
      policy: z
        .enum(["append", "budget", "strip"])
        .default("append")
        .describe("How much of earlier runs' reasoning is sent back: all, the newest, or none."),
      budgetTokens: tokens(8000).describe("How much the `budget` policy keeps."),
    })
    .prefault({}),
  images: z
    .strictObject({
      fallback: z
        .enum(["auto", "tool", "off"])
        .default("auto")
        .describe("For a model that cannot see: describe each image, offer `image_understand`, or neither."),
      policy: z
        .enum(["cache_aware", "native_recent", "description_only"])
        .default("cache_aware")
        .describe("How long an image stays attached to requests."),
      maxBytes: z
        .int()
        .min(1024)
        .max(7_000_000)
        .default(4_000_000)
        .describe("The largest image that is kept."),
      maxCount: z.int().min(1).max(20).default(10).describe("The most images in a message or a request."),
    })
    .prefault({}),
  memory: z
    .strictObject({
      recallTokens: tokens(400).describe(
        "How much of remembered facts comes with a message. 0 turns recall off.",
      ),
      consolidateAfterMinutes: z
        .number()
        .min(0)
        .max(10_000)
        .default(30)
        .describe("How long a chat is quiet before facts are drawn from it. 0 turns that off."),
      maxFacts: z
        .int()
        .min(1)
        .max(10_000)
        .default(2000)
        .describe("How many facts a person, a group or all chats keep."),
    })
    .prefault({}),
  files: z
    .strictObject({
      maxBytes: z
        .int()
        .min(1024)
        .max(20_000_000)
        .default(20_000_000)
        .describe("The largest other file that is kept."),
      chatBytes: z
        .int()
        .min(1024)
        .default(100_000_000)
        .describe("How much of images, files and clipped texts a chat keeps. The oldest go first."),
    })
    .prefault({}),
  groups: z
    .strictObject({
      trigger: z
        .enum(TRIGGERS)
        .default("mention")
        .describe("What wakes the bot in a group that has not chosen."),
      names: z
        .array(z.string().min(2).max(64))
        .max(20)
        .default([])
        .describe("What else the bot is called, besides `name`."),
      contextMessages: z
        .int()
        .min(0)
        .max(60)
        .default(30)
        .describe("How many messages that were not for the bot it reads."),
      maxWaiting: z.int().min(1).max(200).default(20).describe("How many messages may wait for an answer."),
      loopTurns: z
        .int()
        .min(2)
        .default(20)
        .describe("Quick exchanges in a row after which a sender is taken for a bot."),
    })
    .prefault({}),
  spending: z
    .strictObject({
      botTokens: tokens(5_000_000).describe("The daily cap of the whole bot."),
      othersShare: z.number().min(0).max(1).default(0.5).describe("How much of it all but owners may use."),
      personTokens: tokens(500_000).describe("The daily cap of each person who is not an owner."),
      chatTokens: tokens(1_000_000).describe("The daily cap of each chat or topic. Owners may pass it."),
      pluginTokens: tokens(200_000).describe(
        "The daily cap of each plugin's model calls that have no caller.",
      ),
      guestRunsPerMinute: z.int().min(1).default(30).describe("How often a guest is answered in one chat."),
    })
    .prefault({}),
  tools: z
    .strictObject({
      timeoutSeconds: seconds(60, 840).describe("How long a tool call may take, unless the tool says."),
      requireApproval: z.array(z.string()).default([]).describe("Tools whose every call needs an owner."),
      approvalSeconds: seconds(3600, 7 * 86_400).describe("How long a call waits for an owner."),
    })
    .prefault({}),
  jobs: z
    .strictObject({
      perChat: z
        .int()
        .min(1)
        .max(500)
        .default(50)
        .describe(
          "How many each owner may have in a chat, and all others together. In a group, each of those has a fifth.",
        ),
      minIntervalSeconds: z.int().min(1).default(60).describe("The shortest time between two runs of one."),
      runsPerDay: z
        .int()
        .min(1)
        .default(100)
        .describe("How often the jobs of someone who is not an owner may run in one chat."),
      dailyTokens: tokens(200_000).describe("The daily cap of each job, and of each chat's heartbeat."),
      timeoutSeconds: seconds(900, 86_400).describe("How long one run may take."),
      retrySeconds: seconds(60, 3600).describe(
        "The wait before the second try of a run. The third waits four times as long.",
      ),
      pauseAfter: z.int().min(1).default(3).describe("Failed runs in a row after which a job is paused."),
      atOnce: z
        .int()
        .min(1)
        .max(1000)
        .default(16)
        .describe("How many of owners' jobs may run the model at once, and as many of others'."),
    })
    .prefault({}),
  heartbeat: z
    .strictObject({
      everyMinutes: z
        .int()
        .min(0)
        .max(10_080)
        .default(60)
        .describe("How often `HEARTBEAT.md` is gone through, in steps of 15. 0 is never."),
      activeHours: z
        .string()
        .regex(
          /^([01]?\d|2[0-3]):[0-5]\d\s*-\s*(([01]?\d|2[0-3]):[0-5]\d|24:00)$/,
          "expected two times, such as 08:00-22:00",
        )
        .optional()
        .describe("When it may run, in the chat's time zone, such as `08:00-22:00`. Unset is always."),
    })
    .prefault({}),
  agents: z
    .strictObject({
      perRun: z
        .int()
        .min(1)
        .max(25)
        .default(8)
        .describe("How many sub-agents a run may spawn, and a chat may have running."),
      atOnce: z
        .int()
        .min(1)
        .max(1000)
        .default(16)
        .describe("How many of owners' may run at once, and as many of others'. The rest wait."),
      timeoutSeconds: seconds(900, 86_400).describe("The longest that one may take, from its spawn."),
    })
    .prefault({}),
  retention: z
    .strictObject({
      mediaDays: z
        .number()
        .min(0)
        .default(90)
        .describe("How long a chat keeps images, files and clipped texts. 0 is for ever."),
      taskDays: z
        .number()
        .min(2)
        .default(14)
        .describe("How long the task ledger and child sessions are kept."),
    })
    .prefault({}),
  commands: z
    .strictObject({
      prefixes: z
        .record(z.string(), z.string().regex(/^\S{1,8}$/, "expected 1 to 8 characters, with no space"))
        .default({})
        .describe("What starts a command, by channel, where it is not `/`."),
      aliases: z
        .record(z.string().regex(/^[\p{L}\p{N}_]{1,32}$/u), z.string())
        .default({})
        .describe("Further names for commands: `fresh: new`."),
      timeoutSeconds: seconds(30, 840).describe("How long a command may take."),
    })
    .prefault({}),
  locationHint: z
    .enum(["wnam", "enam", "sam", "weur", "eeur", "apac", "apac-ne", "apac-se", "oc", "afr", "me"])
    .optional()
    .describe("The region for new sessions. Some providers refuse calls from some regions."),
  log: z
    .strictObject({
      level: z.enum(["debug", "info", "warn", "error"]).default("info").describe("The least level written."),
      format: z.enum(["json", "pretty"]).default("json").describe("`npm start` sets `pretty`."),
    })
    .prefault({}),
  disabledPlugins: z
    .array(z.string().max(64))
    .max(500)
    .default([])
    .describe("The ids of the plugins that are switched off."),
  failedPlugins: z
    .record(z.string(), z.string())
    .default({})
    .describe("The plugins that are in error, and why. The bot keeps this itself."),
  supervision: z
    .strictObject({
      maxFaults: z
        .int()
        .min(1)
        .default(5)
        .describe("How often in a row a handler may throw or hang before its plugin is in error."),
      cooldownSeconds: seconds(30, 3600).describe(
        "The wait before a plugin in error is tried again. Each further one is four times as long.",
      ),
      retries: z.int().min(0).max(8).default(4).describe("How often it is tried again."),
    })
    .prefault({}),
});

export type Settings = z.infer<typeof coreSettings> & { plugins: Record<string, unknown> };
export type ProviderSettings = z.infer<typeof provider>;

/** The whole schema: the core's, with each plugin's own under `plugins.<id>`. */
export function settingsSchema(plugins: { id: string; config?: z.ZodType }[]): z.ZodType<Settings> {
  const configs = plugins.flatMap(({ id, config }) => (config ? [[id, config.prefault({})] as const] : []));
  return coreSettings.extend({ plugins: z.strictObject(Object.fromEntries(configs)).prefault({}) });
}
