import { type Caller, type GroupService, InputError, type PeopleService, PermissionDenied } from "nahida-sdk";
import { groupIdOf, roleOf } from "../../../core/access.ts";
import { hashOfCode, newSecretCode } from "../../../core/codes.ts";
import { MINUTE } from "../../../core/time.ts";
import { requireIdentity } from "../../../host/channels.ts";
import { openCode } from "../../../store/codes.ts";
import { changeGroup } from "../../../store/groups.ts";
import { identitiesOf, liftBan, listPeople, setRole, unlink } from "../../../store/people.ts";
import { type AuditEntry, audit } from "../../audit.ts";
import { system } from "../../env.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";

const MAX_LISTED = 100;
const LINK_CODE_LIFE = 10 * MINUTE;

function record(session: Session, { identity }: Caller, entry: AuditEntry): Promise<void> {
  return audit(session.env, { ...entry, actor: identity, session: session.id });
}

/** Asked only where it matters, since the channel may have to look it up. */
export async function withAdminRights(session: Session, standing: Admitted): Promise<Admitted> {
  const { bot, caller, sender } = standing;
  if (session.chat.kind === "private" || caller.role === "owner") return standing;
  const isGroupAdmin =
    sender.isAdmin ??
    (await session
      .callChannel(bot, { seconds: 10 }, (channel, chat, context) =>
        channel.isAdmin?.(chat, sender.id, context),
      )
      .catch((error: unknown) => void session.log.warn("admin.unknown", { error })));
  return { ...standing, caller: { ...caller, isGroupAdmin } };
}

export function groupService(session: Session, { caller, group }: Admitted): GroupService {
  const current = { enabled: group.enabled, trigger: group.trigger };
  function requireGroup(): void {
    if (session.chat.kind !== "group") throw new InputError("This works in a group only.");
  }
  return {
    async read() {
      requireGroup();
      return current;
    },
    async change({ enabled, trigger }) {
      requireGroup();
      if (caller.role !== "owner" && (enabled !== undefined || !caller.isGroupAdmin)) {
        throw new PermissionDenied("Only an owner may change that.");
      }
      await changeGroup(await session.database(), { id: groupIdOf(session.chat), enabled, trigger });
      session.log.info("group.changed", { enabled, trigger, by: caller.identity });
      Object.assign(current, { enabled: enabled ?? current.enabled, trigger: trigger ?? current.trigger });
      await record(session, caller, {
        event: "group.changed",
        subject: groupIdOf(session.chat),
        detail: current,
      });
      return current;
    },
  };
}

export function peopleService(
  session: Session,
  { bot, caller }: Admitted,
  isSuspect: () => boolean,
): PeopleService {
  function requireOwner(): void {
    if (caller.role !== "owner") throw new PermissionDenied("Only an owner manages people.");
  }
  function requireOwnWord(): void {
    requireOwner();
    if (isSuspect()) throw new PermissionDenied("After outside text, this needs an owner's approval.");
  }
  function requirePrivate(): void {
    if (session.chat.kind !== "private") throw new InputError("This works in a private chat only.");
  }
  return {
    async list() {
      requireOwner();
      requirePrivate();
      return listPeople(await session.database(), MAX_LISTED);
    },
    async setRole(identity, role) {
      requireOwnWord();
      requireIdentity(bot, identity);
      const identities = await identitiesOf(await session.database(), identity);
      // This is what keeps a bot from ever being left with no owner.
      if (identities.includes(caller.identity))
        throw new InputError("An owner cannot change their own role.");
      await setRole(await session.database(), identities, role);
      session.log.info("role.changed", { identity, role, by: caller.identity });
      await record(session, caller, {
        event: "role.changed",
        subject: identity,
        detail: { role: role ?? "none" },
      });
      return roleOf(bot.settings, { identities: [identity, identities[0]], stored: role ? [role] : [] });
    },
    async unban(identity) {
      requireOwnWord();
      const identities = await identitiesOf(await session.database(), identity);
      const wasBanned = await liftBan(await session.database(), identities);
      if (wasBanned)
        await record(session, caller, { event: "role.changed", subject: identity, detail: { role: "none" } });
      return wasBanned;
    },
    async linkCode() {
      requirePrivate();
      // The code hands over the caller's role.
      if (caller.role === "owner") requireOwnWord();
      const code = newSecretCode();
      const hash = await hashOfCode(bot.secretKey, { purpose: "link", code });
      await openCode(await session.database(), {
        issuer: caller.person,
        role: caller.role,
        hash,
        expiresAt: Date.now() + LINK_CODE_LIFE,
      });
      return code;
    },
    async unlink() {
      requirePrivate();
      return unlink(await session.database(), caller.identity);
    },
    async erase(identity = caller.identity) {
      requirePrivate();
      if (identity !== caller.identity) requireOwnWord();
      requireIdentity(bot, identity);
      await system(session.env).erase(identity);
      // Someone who erases themselves is not written down again.
      if (identity !== caller.identity)
        await record(session, caller, { event: "person.erased", subject: identity });
    },
  };
}
