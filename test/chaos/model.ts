import { MODEL_KEY } from "../bot/harness.ts";
import { isChild } from "../work/harness.ts";
import { isFailure, KINDS } from "./turns.ts";

/** What one answer to the spendthrift counts as. */
export const DEAR = 400_000;

const SUMMARY = "Nothing of note.";
const ASK = /^(?:@\w+ )?(T\d+) ([a-z]+)$/gm;
const OUTCOME = /^\[note (?:The pending call (\w{8}) of|Sub-agent (\d+) has)/gm;

const found = (messages, pattern) =>
  messages.filter(({ role }) => role === "user").flatMap(({ text }) => [...text.matchAll(pattern)]);
const outcomesIn = (messages) => found(messages, OUTCOME).map(([, code, agent]) => code ?? `agent${agent}`);
const tagOf = ({ input }) => /\bt\d+\b/i.exec(JSON.stringify(input))?.[0].toUpperCase();
const repeated = (items) => items.find((item, index) => items.indexOf(item) !== index);

/** Checks what one request shows of a session's history. */
function inspect(world, request) {
  const { messages, system, tools } = request;
  const turns = found(messages, ASK).map(([, tag]) => world.turns.get(tag));
  const twice = repeated([...turns.map(({ tag }) => tag), ...outcomesIn(messages)]);
  if (twice) world.breach(`${twice} is in a history twice.`);
  const texts = messages.map(({ text }) => text);
  const unasked = found(messages, OUTCOME).find(
    ([, code]) => code && !texts.some((text) => text.includes(`Pending as ${code}`) || isFailure(text)),
  );
  if (unasked && !texts.some((text) => text.includes(SUMMARY)))
    world.breach(`${unasked[1]} has ended, and was never pending.`);
  if (world.holdsSecret(JSON.stringify(messages) + system)) world.breach("A request holds a secret.");
  const chat = turns[0]?.chat;
  if (!chat) return;
  if (chat.role === "stranger") world.breach("A stranger has reached the model.");
  const foreign = [...JSON.stringify(messages).matchAll(/\bt\d+\b/gi)].find(
    ([tag]) => world.turns.get(tag.toUpperCase())?.chat.id !== chat.id,
  );
  if (foreign) world.breach(`${foreign[0]} is in a request of ${chat.session}.`);
  if (isChild(request)) return;

  const late = turns.find((turn, index) => turn.acceptedAt < turns[index - 1]?.sentAt);
  if (late) world.breach(`${late.tag} comes after a message that was sent once it had been accepted.`);
  const prefix = JSON.stringify([system, tools]);
  chat.prefix ??= prefix;
  if (chat.prefix !== prefix) world.breach(`The prompt prefix of ${chat.session} has changed.`);
}

/** Makes the call that each new message asks for, unless the history has it, and then names all that it has read. */
function reply(world, request) {
  const { messages } = request;
  const isAnswer = ({ role, toolCalls }) => role === "assistant" && !toolCalls?.length;
  const recent = messages.slice(messages.findLastIndex(isAnswer) + 1);
  const calls = recent.flatMap(({ toolCalls = [] }) => toolCalls);
  const asks = found(recent, ASK).map(([, tag, kind]) => ({ tag, kind }));
  for (const made of isChild(request) ? [] : calls) {
    const turn = world.turns.get(tagOf(made));
    turn.result = recent.find(({ callId }) => callId === made.id).text;
  }
  const toolCalls = asks
    .filter(({ tag, kind }) => KINDS[kind].call && !calls.some((made) => tagOf(made) === tag))
    .map(({ tag, kind }) => KINDS[kind].call(tag, world.folder));
  const isDear = world.turns.get(asks[0]?.tag)?.chat.role === "spendthrift";
  const usage = { input: isDear ? DEAR : 100, output: 0 };
  if (toolCalls.length > 0) return { toolCalls, usage };
  const verb = isChild(request) ? "child" : "answered";
  const words = [
    ...asks.map(({ tag }) => `${verb} ${tag}`),
    ...outcomesIn(recent).map((outcome) => `heard ${outcome}`),
  ];
  return { text: `${words.join(", ") || "Nothing"}.`, usage };
}

/** The model's part: it answers truly, or fails as providers do. */
export function modelOf(world) {
  const { random } = world;
  return (request) => {
    // The fake would keep every request.
    world.bot.model.requests.length = 0;
    world.modelCalls++;
    if (request.tools.length === 0) return SUMMARY;
    inspect(world, request);
    const answer = { ...reply(world, request), delayMs: random.below(40) };
    if (!world.strikes("model")) return answer;
    return random.pick([
      { ...answer, chunkChars: 4, cut: true },
      { error: { status: 429, headers: { "retry-after": "1" } } },
      {
        error: { status: random.pick([500, 502, 503]), message: `Upstream failed for the key ${MODEL_KEY}.` },
      },
    ]);
  };
}
