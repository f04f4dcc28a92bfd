import { ChannelError, type IncomingMessage } from "nahida-sdk";
import { DAY } from "../../../core/time.ts";
import { recentBot } from "../../current-bot.ts";
import type { Session } from "../session.ts";
import type { Standing } from "../standing.ts";
import type { Duty } from "../watchdog.ts";
import { accept } from "./accept.ts";

const MAX_MESSAGES = 60;
/** The queue waits meanwhile, so it does not try for long. */
const FETCHING = { seconds: 10 };
const MAX_TRIES = 3;

async function admitAll(session: Session, messages: IncomingMessage[]): Promise<void> {
  const standings = new Map<string, Standing>();
  for (const message of messages.filter(({ sentAt }) => Date.now() - sentAt < DAY)) {
    const standing = standings.get(message.sender.id) ?? (await session.standingOf(message.sender));
    standings.set(message.sender.id, standing);
    if (standing.caller) accept(session, { ...message, chat: session.chat }, standing.bot, standing);
  }
}

/** Fetches the messages that a channel without redelivery has let fall, and takes them in as if they had come. */
export function backfill(session: Session): Duty {
  let tries = 0;
  return {
    dueAt: () => (session.state.gap ? 0 : undefined),
    async work() {
      const { gap } = session.state;
      if (!gap) return;
      try {
        const missed = await session.callChannel(
          await recentBot(session.env),
          FETCHING,
          (channel, chat, context) => channel.backfill?.(chat, { ...gap, limit: MAX_MESSAGES }, context),
        );
        await admitAll(session, missed?.slice(-MAX_MESSAGES) ?? []);
        session.log.info("gap.filled", { ...gap, messages: missed?.length });
      } catch (error) {
        if (++tries < MAX_TRIES && !(error instanceof ChannelError && error.permanent)) throw error;
        session.log.warn("gap.unfilled", { ...gap, error });
      }
      tries = 0;
      session.commit(() => {
        const { state } = session;
        const before = state.gap?.before ?? gap.before;
        state.gap = before > gap.before ? { after: gap.before, before } : undefined;
      });
    },
  };
}
