import { useForceUpdate } from "@mantine/hooks";

const all = new Set<Map<string, unknown>>();

addEventListener("beforeunload", (event) => {
  if ([...all].some((drafts) => drafts.size > 0)) event.preventDefault();
});

/** `now` is for what has waited on a request, during which the draft may have changed. */
type UseDraft<Draft> = (
  name: string,
) => [draft: Draft | undefined, set: (draft: Draft | undefined) => void, now: () => Draft | undefined];

/** A hook for unsaved edits. They outlive a visit to another page and an expired login, and closing the tab asks first. */
export function keepDrafts<Draft>(): UseDraft<Draft> {
  const drafts = new Map<string, Draft>();
  all.add(drafts);
  return function useDraft(name) {
    const redraw = useForceUpdate();
    function set(draft: Draft | undefined): void {
      if (draft === undefined) drafts.delete(name);
      else drafts.set(name, draft);
      redraw();
    }
    return [drafts.get(name), set, () => drafts.get(name)];
  };
}
