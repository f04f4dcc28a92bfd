export type Language = "en" | "zh";

const KEY = "nahida-language";

export const language: Language = (localStorage.getItem(KEY) ?? navigator.language).startsWith("zh")
  ? "zh"
  : "en";
export const locale =
  language === "zh" ? "zh-CN" : navigator.language.startsWith("en") ? navigator.language : "en";

/** The language is fixed while the page lives, so that a catalogue is a plain object. */
export function switchLanguage(): void {
  localStorage.setItem(KEY, language === "zh" ? "en" : "zh");
  location.reload();
}

/** A catalogue. Each entry is its English and its Chinese, which must be of one type. */
export function texts<Texts extends object>(
  pairs: {
    [Key in keyof Texts]: [english: Texts[Key], chinese: NoInfer<Texts[Key]>];
  },
): Texts {
  const entries = Object.entries<unknown[]>(pairs).map(([key, pair]) => [
    key,
    pair[language === "zh" ? 1 : 0],
  ]);
  return Object.fromEntries(entries);
}
