import { Notification, Stack } from "@mantine/core";
import { type ReactNode, useSyncExternalStore } from "react";
import { words } from "../words.ts";
import { reasonOf } from "./states.tsx";

const SHOWN_MS = 4000;

let current: string | Error | undefined;
let timer: number | undefined;
const listeners = new Set<() => void>();

/** Says in a corner how an action went. A failure stays until it is closed, or the next action begins. */
export function notify(notice: string | Error | undefined): void {
  current = notice;
  clearTimeout(timer);
  if (typeof notice === "string") timer = setTimeout(() => notify(undefined), SHOWN_MS);
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function Notices(): ReactNode {
  const notice = useSyncExternalStore(subscribe, () => current);
  return (
    <Stack
      pos="fixed"
      top={12}
      right={12}
      maw="min(420px, 100vw - 24px)"
      style={{ zIndex: 500 }}
      aria-live="polite"
    >
      {notice && (
        <Notification
          withBorder
          color={notice instanceof Error ? "red" : "leaf"}
          onClose={() => notify(undefined)}
          closeButtonProps={{ "aria-label": words.close }}
        >
          {notice instanceof Error ? reasonOf(notice) : notice}
        </Notification>
      )}
    </Stack>
  );
}
