/** Scripts that put no space between words. A dictionary's cuts vary with context, so none is used. */
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}ー";
const RUNS = new RegExp(`([${UNSPACED}]+)|[[\\p{L}\\p{N}\\p{M}]--[${UNSPACED}]]+`, "gv");
/** One of these is a word by itself. One kana or Thai letter is not. */
const STANDS_ALONE = /[\p{sc=Han}\p{sc=Hangul}]/u;
const MAX_WORD = 40;

const STOP_WORDS = new Set([
  ..."a an and are as at be by can did do does for from had has have he her his how i in is it its me my of".split(
    " ",
  ),
  ..."on or our s she so t that the their them they this to was we what when where which who why will".split(
    " ",
  ),
  ..."with you your 的 了 是 在 和 与 我 你 他 她 它 们 吗 呢 吧 啊 这 那 有 不 也 都 就 个 什 么 什么".split(
    " ",
  ),
]);

/** What a text is indexed and searched by: its words or, where there are no spaces, its characters and their pairs. */
export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const [run, unspaced] of text.normalize("NFKC").toLowerCase().matchAll(RUNS)) {
    const characters = unspaced ? [...run] : [];
    if (characters.length < 2) terms.push(run.slice(0, MAX_WORD));
    else {
      for (const [at, character] of characters.entries()) {
        if (STANDS_ALONE.test(character)) terms.push(character);
        if (at > 0) terms.push(characters[at - 1] + character);
      }
    }
  }
  return terms.filter((term) => !STOP_WORDS.has(term));
}
