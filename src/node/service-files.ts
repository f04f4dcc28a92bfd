import { posix, win32 } from "node:path";
import { InputError } from "../sdk/errors.ts";
import { EXIT } from "./exit-codes.ts";

export interface Machine {
  platform: NodeJS.Platform;
  user: { name: string; uid: number; home: string };
  /** A service starts with a bare PATH, in which an allowed name could be another program. */
  path: string;
}

export interface Service {
  name: string;
  home: string;
  argv: string[];
}

/** What registers a node with the system, for this user alone. */
export interface Installation {
  file: string;
  text: string;
  encoding: "utf8" | "utf16le";
  /** Ends an earlier installation, and fails if there is none. */
  stop?: string[];
  commands: string[][];
}

function xml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function systemd({ name, argv }: Service, { user, path }: Machine): Installation {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
  const unit = `nahida-node-${name}.service`;
  const text = `[Unit]
Description=Nahida node ${name}

[Service]
ExecStart=${argv.map((word) => quoted(word).replaceAll("$", "$$$$")).join(" ")}
Environment=${quoted(`PATH=${path}`)}
Restart=on-failure
RestartSec=10
RestartPreventExitStatus=${EXIT.usage} ${EXIT.unauthorized}
KillMode=mixed

[Install]
WantedBy=default.target
`;
  const commands = [["daemon-reload"], ["enable", unit], ["restart", unit]];
  return {
    file: posix.join(user.home, ".config/systemd/user", unit),
    text,
    encoding: "utf8",
    // Without lingering, a user's services end when they log out.
    commands: [...commands.map((words) => ["systemctl", "--user", ...words]), ["loginctl", "enable-linger"]],
  };
}

function launchd({ name, home, argv }: Service, { user, path }: Machine): Installation {
  const label = `nahida.node.${name}`;
  const log = xml(posix.join(home, "node.log"));
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>${label}</string>
  <key>ProgramArguments</key>
  <array>${argv.map((word) => `<string>${xml(word)}</string>`).join("")}</array>
  <key>EnvironmentVariables</key><dict><key>PATH</key><string>${xml(path)}</string></dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>60</integer>
  <key>StandardOutPath</key><string>${log}</string>
  <key>StandardErrorPath</key><string>${log}</string>
</dict>
</plist>
`;
  const file = posix.join(user.home, "Library/LaunchAgents", `${label}.plist`);
  return {
    file,
    text,
    encoding: "utf8",
    stop: ["launchctl", "bootout", `gui/${user.uid}/${label}`],
    commands: [["launchctl", "bootstrap", `gui/${user.uid}`, file]],
  };
}

function taskScheduler(
  { name, home, argv: [program = "", ...args] }: Service,
  { user }: Machine,
): Installation {
  if ([program, ...args].some((word) => /%.+%/.test(word))) {
    throw new InputError("The task scheduler would read text between two % as a variable.");
  }
  // Backslashes count double only before a quote.
  const quoted = (word: string): string =>
    `"${word.replace(/(\\*)"/g, '$1$1\\"').replace(/(\\+)$/, "$1$1")}"`;
  const task = `Nahida node ${name}`;
  const text = `\ufeff<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>${xml(user.name)}</UserId></LogonTrigger></Triggers>
  <Principals>
    <Principal id="Owner">
      <UserId>${xml(user.name)}</UserId>
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <RestartOnFailure><Interval>PT1M</Interval><Count>255</Count></RestartOnFailure>
  </Settings>
  <Actions Context="Owner">
    <Exec>
      <Command>${xml(quoted(program))}</Command>
      <Arguments>${xml(args.map(quoted).join(" "))}</Arguments>
    </Exec>
  </Actions>
</Task>
`;
  const file = win32.join(home, "task.xml");
  return {
    file,
    text,
    encoding: "utf16le",
    stop: ["schtasks", "/end", "/tn", task],
    commands: [
      ["schtasks", "/create", "/f", "/tn", task, "/xml", file],
      ["schtasks", "/run", "/tn", task],
    ],
  };
}

export function installationFor(service: Service, machine: Machine): Installation {
  if ([...service.argv, machine.path].some((word) => /\p{Cc}/u.test(word))) {
    throw new InputError("A service's arguments and PATH cannot hold a line break or a control character.");
  }
  if (machine.platform === "linux") return systemd(service, machine);
  if (machine.platform === "darwin") return launchd(service, machine);
  if (machine.platform === "win32") return taskScheduler(service, machine);
  throw new InputError(`A node cannot install itself on ${machine.platform}.`, {
    fix: "Have your service manager start `nahida node run`.",
  });
}
