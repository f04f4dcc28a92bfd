import { useEffect, useReducer, useState } from "react";
import { follow } from "../../api/following.ts";
import { type ChatEvent, type ChatItem, listChatItems } from "../../api/routes/chat.ts";
import { api } from "../api.ts";
import { dialler } from "./dial.ts";

/** The socket begins with at most this many. */
const FIRST_ITEMS = 50;

interface Shown {
  items: ChatItem[];
  draft: string;
  busy: boolean;
  /** Whether the first items have all come. */
  isLoaded: boolean;
  /** Whether the chat's very first item is known to be among them. */
  isWhole: boolean;
}

const NOTHING: Shown = { items: [], draft: "", busy: false, isLoaded: false, isWhole: false };

function apply(
  shown: Shown,
  change: ChatEvent | { type: "earlier"; items: ChatItem[]; isWhole: boolean },
): Shown {
  switch (change.type) {
    case "item":
      return { ...shown, items: [...shown.items, change.item] };
    case "earlier":
      return { ...shown, items: [...change.items, ...shown.items], isWhole: change.isWhole };
    case "draft":
      return { ...shown, draft: shown.draft.slice(0, change.keep) + change.text };
    case "state":
      return { ...shown, busy: change.busy, draft: change.busy ? shown.draft : "", isLoaded: true };
    case "cleared":
      return { ...shown, items: [], isWhole: false };
  }
}

interface LiveChat extends Shown {
  /** Why the socket was given up. */
  failure: Error | undefined;
  reconnect(): void;
  /** Absent when there are none. */
  readEarlier?: () => Promise<void>;
}

export function useLiveChat(chat: string): LiveChat {
  const [shown, change] = useReducer(apply, NOTHING);
  const [failure, setFailure] = useState<Error>();
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    if (failure) {
      for (const event of ["online", "focus"])
        addEventListener(event, () => setFailure(undefined), { signal });
    } else {
      change({ type: "cleared" });
      follow(dialler(chat), { signal, on: change }).catch(setFailure);
    }
    return () => leaving.abort();
  }, [chat, failure]);

  async function readEarlier(): Promise<void> {
    const { items, next } = await api.call(listChatItems, { chat, cursor: String(shown.items[0]?.id) });
    change({ type: "earlier", items: items.toReversed(), isWhole: next === null });
  }
  const hasEarlier = !shown.isWhole && shown.items.length >= FIRST_ITEMS;
  return {
    ...shown,
    failure,
    reconnect: () => setFailure(undefined),
    readEarlier: hasEarlier ? readEarlier : undefined,
  };
}
