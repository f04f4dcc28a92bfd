import type { ChatChange } from "nahida-sdk";
import { groupIdOf } from "../../../core/access.ts";
import { openDatabase } from "../../../store/database.ts";
import { listSessions } from "../../../store/directory.ts";
import { changeGroup } from "../../../store/groups.ts";
import { recentBot } from "../../current-bot.ts";
import { type Env, sessionFor } from "../../env.ts";
import { stopWork } from "../run/stop.ts";
import type { Session } from "../session.ts";

/** Follows a chat that has moved, and falls silent in one that the bot has been put out of. */
export async function applyChange(session: Session, change: ChatChange): Promise<void> {
  const { chat } = session;
  session.log.info("chat.changed", { change: change.type });
  if (change.type !== "moved") {
    session.commit(() => {
      session.state.hasLeft = change.type === "left" || undefined;
    });
    if (change.type === "left") stopWork(session, () => true);
  } else if (change.to !== chat.id) {
    // Events that come under the new id are passed on to this session by way of this row.
    await changeGroup(await session.database(), {
      id: groupIdOf({ ...chat, id: change.to }),
      formerId: chat.id,
    });
    session.commit(() => {
      const { state } = session;
      if (state.movedTo === change.to) return;
      // Message ids start anew there, and an old one could name someone else's message.
      Object.assign(state, {
        movedTo: change.to,
        movedAt: Date.now(),
        preview: undefined,
        lastMessage: undefined,
      });
      if (state.run) state.run.messageId = undefined;
      if (state.yielded) state.yielded.messageId = undefined;
      for (const task of session.tasks.all())
        if (task.messageId) session.tasks.save({ ...task, messageId: undefined });
    });
  }
}

/** An invocation may call other objects 1,000 times. A topic beyond these finds out when it next sends or receives. */
const MAX_TOPICS = 500;

/** A channel says once for the whole chat that the bot was put out, or let back in. */
export async function passToTopics(env: Env, change: ChatChange): Promise<void> {
  const { chat } = change;
  if (chat.topic || change.type === "moved") return;
  const main = groupIdOf(chat);
  const { settings } = await recentBot(env);
  const listed = await listSessions(openDatabase(env.DB), [main], MAX_TOPICS);
  const topics = listed.flatMap(({ id }) =>
    id === main ? [] : [{ ...chat, topic: id.slice(main.length + 1) }],
  );
  await Promise.all(
    topics.map((topic) => sessionFor(env, topic, settings).receive({ ...change, chat: topic })),
  );
}
