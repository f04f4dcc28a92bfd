import { join } from "node:path";

const call = (name, input) => ({ name, input });
const noting = (tag, folder, then) => ["sh", "-c", `echo ${tag} >> ${join(folder, "effects")}; ${then}`];
const pending = (result) => /^Pending as (\w{8})/.exec(result)?.[1];
const heardPending = (_, result) => pending(result) && RegExp(`heard ${pending(result)}\\b`);

/**
 * What a message can ask for. `call` is the tool call that the model makes for it, and `sequel` gives, from that
 * call's result, the further message that the chat is then owed. `hasEffect` turns may run their effect once.
 */
export const KINDS = {
  say: { weight: 10 },
  act: { weight: 3, hasEffect: true, call: (tag) => call("act", { value: tag }) },
  look: { weight: 1, call: (tag) => call("look", { value: tag }) },
  /** Its result is large enough to be kept as a blob. */
  read: { weight: 1, call: (tag) => call("look", { value: `${tag} large` }) },
  remember: { weight: 1, call: (tag) => call("memory_write", { text: `Fact ${tag.toLowerCase()} holds.` }) },
  remind: {
    weight: 1,
    call: (tag) => call("cron_create", { when: "in 1s", text: `due ${tag}` }),
    sequel: (tag, result) => !isFailure(result) && RegExp(`due ${tag}\\b`),
  },
  later: {
    weight: 1,
    hasEffect: true,
    call: (tag) => call("wait", { value: tag }),
    sequel: heardPending,
  },
  risky: { weight: 1, hasEffect: true, call: (tag) => call("risky", { value: tag }), sequel: heardPending },
  job: {
    weight: 1,
    role: "member",
    hasEffect: true,
    call: (tag) => call("cron_create", { when: "in 1s", kind: "prompt", text: `${tag} act` }),
    sequel: (tag, result) => !isFailure(result) && RegExp(`child ${tag}\\b|\\(${tag} act\\) is paused`),
  },
  spawn: {
    weight: 1,
    role: "member",
    hasEffect: true,
    call: (tag) => call("agent_spawn", { task: `${tag} act` }),
    sequel(_, result) {
      const number = /^Sub-agent (\d+) has started/.exec(result)?.[1];
      return number && RegExp(`heard agent${number}\\b`);
    },
  },
  background: {
    weight: 2,
    role: "owner",
    hasEffect: true,
    call: (tag, folder) => call("exec", { argv: noting(tag, folder, "sleep 0.6"), background: true }),
    sequel: heardPending,
  },
  exec: {
    weight: 4,
    role: "owner",
    hasEffect: true,
    call: (tag, folder) => call("exec", { argv: noting(tag, folder, "true") }),
    sequel: heardPending,
  },
};

export const isFailure = (result) => /^(Error|Interrupted|Timed out)/.test(result);
