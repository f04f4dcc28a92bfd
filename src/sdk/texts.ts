export const LANGUAGES = ["en", "zh"] as const;
export type Language = (typeof LANGUAGES)[number];

/**
 * A catalogue of messages. The compiler checks that each language has every English entry.
 *
 * @example
 * const texts = defineTexts({
 *   en: { hello: (name: string) => `Hello, ${name}.` },
 *   zh: { hello: (name) => `你好，${name}。` },
 * });
 * texts[context.language].hello(escapeMarkdown(context.caller.name));
 */
export function defineTexts<Texts>(catalogue: { en: Texts; zh: NoInfer<Texts> }): Record<Language, Texts> {
  return catalogue;
}
