/** Spells out the characters of a JSON text that hide or reorder others, so that what an owner reads is what runs. */
export function spellOutHidden(json: string): string {
  return json.replace(/[\p{Cf}\p{Zl}\p{Zp}\u0080-\u009f]/gu, (hidden) =>
    hidden.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}
