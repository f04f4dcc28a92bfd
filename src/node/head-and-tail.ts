/** Keeps the start and the end of a text of any length. */
export class HeadAndTail {
  readonly #each: number;
  #head = "";
  #tail = "";
  #length = 0;

  constructor(each: number) {
    this.#each = each;
  }

  add(text: string): void {
    const room = this.#each - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail = (this.#tail + text.slice(room)).slice(-this.#each);
    this.#length += text.length;
  }

  toString(): string {
    if (this.#length <= 2 * this.#each) return this.#head + this.#tail;
    const [head, tail] = [this.#head.replace(/\p{Cs}$/u, ""), this.#tail.replace(/^\p{Cs}/u, "")];
    return `${head}\n[${this.#length - head.length - tail.length} characters are left out]\n${tail}`;
  }
}
