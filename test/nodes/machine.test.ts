import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { CAPABILITIES } from "../../src/node/capabilities/index.ts";
import { workingFolder } from "../../src/node/folders.ts";
import { HeadAndTail } from "../../src/node/head-and-tail.ts";
import { decide } from "../../src/node/policy.ts";
import { installationFor } from "../../src/node/service-files.ts";
import { readOffers } from "../../src/node/settings.ts";
import { scratchFolder } from "./harness.ts";

function offersUnder(yaml, name = "node.yaml") {
  const home = scratchFolder();
  writeFileSync(join(home, name), yaml);
  return readOffers(home, CAPABILITIES);
}

const execUnder = (yaml, name) => offersUnder(yaml, name).get("exec");

test("rules match by their first words, and the stricter wins", () => {
  const { policy, capability } = execUnder(
    "exec: { policy: { allow: [git, uptime], trust: [[git, status]], ask: [[git, push]], otherwise: deny } }",
  );
  const decisions = (...argv) =>
    ["approved", "owner", "tainted", "shared"]
      .map((who) => decide(policy, capability, { argv }, who))
      .join(" ");
  expect(decisions("git", "status", "-s")).toBe("run run run ask");
  expect(decisions("git", "log")).toBe("run run ask ask");
  expect(decisions("C:\\bin\\Git.EXE", "push")).toBe("run ask ask ask");
  for (const name of ["/tmp/git", "Git", "git ", "gitk"])
    expect(decisions(name, "log")).toBe("deny deny deny deny");
});

test("options do not get a command past a restriction, nor does another folder lend a program an allowed name", () => {
  const { policy, capability } = execUnder(
    "exec: { policy: { allow: [git, echo, ./backup.sh], ask: [[git, push]] } }",
  );
  const decision = (argv, cwd) => decide(policy, capability, { argv, cwd }, "owner");
  expect(decision(["git", "-C", "app", "push"])).toBe("ask");
  expect(decision(["git", "-C", "app", "log"], "/tmp")).toBe("run");
  expect(decision(["echo", "git", "push"])).toBe("run");
  expect(decision(["./backup.sh"])).toBe("run");
  expect(decision(["./backup.sh"], "/tmp/downloads")).toBe("ask");
});

test.each(["BANK.example.", "bank.example:443", "https://bank.example/login"])(
  "the browser's denial of %s holds",
  (host) => {
    const { policy, capability } = offersUnder(
      `browser: { policy: { trust: ["*"], deny: [[open, "${host}"]] } }`,
    ).get("browser");
    const decision = (url) => decide(policy, capability, { action: "open", url }, "owner");
    expect(["http://bank.example/", "https://shop.example/"].map(decision)).toEqual(["deny", "run"]);
  },
);

test("a working folder may start with ~", () => {
  expect([workingFolder("/node", "~"), workingFolder("/node", "/", "~/")]).toEqual([homedir(), homedir()]);
});

test("a rule that is a whole command line is refused, since as a denial it would match nothing", () => {
  expect(() => execUnder("exec: { policy: { deny: [git push] } }")).toThrow('["git", "push"]');
  expect(execUnder('exec: { policy: { deny: [["My App"]] } }').policy.deny).toEqual([["My App"]]);
});

test.each([
  ["exec: { polcy: {} }", "polcy"],
  ["exec: { policy: { denny: [rm] } }", "denny"],
  ["exce: {}", "exce"],
  ["exec: { policy: { allow: [true] } }", "in quotes"],
  ['exec: { policy: { deny: [[git, "*"]] } }', "Leave the * out"],
  ["files: { policy: { deny: [[put, notes]] } }", "[put, notes] under files matches no call"],
  ["browser: { policy: { deny: [bank.example] } }", "matches no call"],
  ["exec: [", "not valid YAML"],
  ["exec: {}\nexec: {}", "unique"],
  [Buffer.from("exec: {}", "utf16le"), "not UTF-8"],
])("the node does not start on a node.yaml like %j", (yaml, cause) => {
  expect(() => execUnder(yaml)).toThrow(cause);
});

test("an empty node.yaml is the defaults, and a node.yml is not passed over", () => {
  for (const yaml of ["", "# nothing\n", "exec:\n"]) expect(execUnder(yaml).policy.otherwise).toBe("ask");
  expect(() => execUnder("", "node.yml")).toThrow("would be ignored");
});

test("output keeps its head and tail, counts the rest, and never splits a character", async () => {
  const property = fc.property(fc.array(fc.string({ unit: fc.constantFrom("a", "b", "😀") })), (parts) => {
    const kept = new HeadAndTail(7);
    for (const part of parts) kept.add(part);
    const whole = parts.join("");
    const [head, left = 0, tail = ""] = String(kept).split(/\n\[(\d+) characters are left out\]\n/);
    expect(head.length + Number(left) + tail.length).toBe(whole.length);
    expect([whole.startsWith(head), whole.endsWith(tail), String(kept).isWellFormed()]).toEqual([
      true,
      true,
      true,
    ]);
    expect(head.length + tail.length).toBeGreaterThanOrEqual(Math.min(whole.length, 12));
    expect(head.length + tail.length).toBeLessThanOrEqual(14);
  });
  await fc.assert(property, { seed: 3 });
});

function installation(platform, home, node = "/usr/bin/node") {
  const user = { name: "kim", uid: 501, home: "/u/kim" };
  return installationFor(
    { name: "desk", home, argv: [node, "--home", home] },
    { platform, user, path: "/a%b:/bin" },
  );
}

test("systemd gets a user unit in which no argument is expanded", () => {
  const { file, text, commands } = installation("linux", '/u/my "50%" $HOME\\x');
  expect(file).toBe("/u/kim/.config/systemd/user/nahida-node-desk.service");
  expect(text).toContain(String.raw`ExecStart="/usr/bin/node" "--home" "/u/my \"50%%\" $$HOME\\x"`);
  expect(text).toContain('Environment="PATH=/a%%b:/bin"');
  expect(text).toContain("RestartPreventExitStatus=2 4");
  expect(commands).toContainEqual(["systemctl", "--user", "enable", "nahida-node-desk.service"]);
  expect(() => installation("linux", "/u\nExecStartPre=x")).toThrow("line break");
});

test("launchd gets an agent whose arguments stay text", () => {
  const { file, text, commands } = installation("darwin", "/u/<a> & b");
  expect(text).toContain("<string>--home</string><string>/u/&#60;a&#62; &#38; b</string></array>");
  expect(commands).toEqual([["launchctl", "bootstrap", "gui/501", file]]);
  expect(file).toBe("/u/kim/Library/LaunchAgents/nahida.node.desk.plist");
});

test("the task scheduler gets a task with no time limit, and arguments quoted as Windows reads them", () => {
  const { file, text, encoding } = installation("win32", "D:\\my node\\", "C:\\Program Files\\node.exe");
  const read = text.replaceAll("&#34;", '"');
  expect(read).toContain('<Command>"C:\\Program Files\\node.exe"</Command>');
  expect(read).toContain('<Arguments>"--home" "D:\\my node\\\\"</Arguments>');
  expect(read).toContain("<ExecutionTimeLimit>PT0S<");
  expect([file, encoding, text[0]]).toEqual(["D:\\my node\\task.xml", "utf16le", "\ufeff"]);
  expect(() => installation("win32", "D:\\%TEMP%")).toThrow("variable");
  expect(() => installation("freebsd", "/u")).toThrow("cannot install itself");
});
