import { useEffect, useReducer, useState } from "react";
import { type ChatEvent, type ChatItem, chatEvent, listChatItems, watchChat } from "../../api/routes/chat.ts";
import { api, queries } from "../api.ts";

const PING_MS = 30_000;
const RETRY_MS = { first: 500, last: 15_000 };

interface Shown {
  items: ChatItem[];
  draft: string;
  busy: boolean;
  /** Whether the first items have all come. */
  isLoaded: boolean;
}

type Change = ChatEvent | { type: "earlier"; items: ChatItem[] };

function apply(shown: Shown, change: Change): Shown {
  switch (change.type) {
    case "item":
      return { ...shown, items: [...shown.items, change.item] };
    case "earlier":
      return { ...shown, items: [...change.items, ...shown.items] };
    case "draft":
      return { ...shown, draft: shown.draft.slice(0, change.keep) + change.text };
    case "state":
      return { ...shown, busy: change.busy, isLoaded: true };
    case "cleared":
      return { ...shown, items: [] };
  }
}

/** Keeps a socket open until `signal` aborts. Each new one begins after the last item that came. */
function follow(
  chat: string,
  signal: AbortSignal,
  change: (change: Change) => void,
  report: (trouble: Error | "lost" | undefined) => void,
): void {
  let after: number | undefined;
  let retryMs = RETRY_MS.first;

  function connect(): void {
    if (signal.aborted) return;
    const socket = new WebSocket(
      location.origin.replace(/^http/, "ws") + api.href(watchChat, { chat, after }),
    );
    const ended = new AbortController();
    const listening = { signal: AbortSignal.any([signal, ended.signal]) };
    let isHeard = true;
    // A socket that a sleeping phone has lost never says so.
    const pings = setInterval(() => {
      if (!isHeard) return reconnect();
      isHeard = false;
      if (socket.readyState === WebSocket.OPEN) socket.send("ping");
    }, PING_MS);
    listening.signal.addEventListener("abort", () => {
      clearInterval(pings);
      socket.close();
    });

    function reconnect(): void {
      ended.abort();
      report("lost");
      // A browser is not told why a socket was refused, but the same address answers a plain request.
      queries
        .fetchQuery({
          queryKey: [watchChat.path],
          queryFn: () => api.call(watchChat, { chat }),
          staleTime: 0,
        })
        .catch(report)
        .finally(() => setTimeout(connect, retryMs));
      retryMs = Math.min(retryMs * 2, RETRY_MS.last);
    }

    function receive({ data }: MessageEvent): void {
      isHeard = true;
      const event = data === "pong" ? undefined : chatEvent.safeParse(JSON.parse(data)).data;
      if (event?.type === "item") after = event.item.id;
      if (event) change(event);
    }

    function opened(): void {
      retryMs = RETRY_MS.first;
      report(undefined);
      change({ type: "draft", keep: 0, text: "" });
    }

    socket.addEventListener("open", opened, listening);
    socket.addEventListener("message", receive, listening);
    socket.addEventListener("close", reconnect, listening);
  }
  connect();
}

/** The socket begins with at most this many. */
const FIRST_ITEMS = 50;

export interface LiveChat extends Shown {
  trouble: Error | "lost" | undefined;
  /** Absent when there are none. */
  readEarlier?: () => Promise<void>;
}

export function useLiveChat(chat: string): LiveChat {
  const [shown, change] = useReducer(apply, { items: [], draft: "", busy: false, isLoaded: false });
  const [trouble, report] = useState<LiveChat["trouble"]>();
  const [isWhole, setWhole] = useState(false);
  useEffect(() => {
    const leaving = new AbortController();
    follow(chat, leaving.signal, change, report);
    return () => leaving.abort();
  }, [chat]);

  async function readEarlier(): Promise<void> {
    const { items, next } = await api.call(listChatItems, { chat, cursor: String(shown.items[0]?.id) });
    change({ type: "earlier", items: items.toReversed() });
    setWhole(next === null);
  }
  return {
    ...shown,
    trouble,
    readEarlier: isWhole || shown.items.length < FIRST_ITEMS ? undefined : readEarlier,
  };
}
