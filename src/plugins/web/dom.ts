import { parseHTML } from "linkedom";

/** What is used of linkedom's elements. Its own types rest on the DOM library, which a Worker does not have. */
export interface DomElement {
  nodeName: string;
  textContent: string;
  parentElement: DomElement | null;
  children: DomElement[];
  getAttribute(name: string): string | null;
  querySelector(selector: string): DomElement | null;
  querySelectorAll(selector: string): DomElement[];
  append(child: DomElement): void;
  replaceWith(text: string): void;
  replaceChildren(text: string): void;
}

export interface DomDocument extends DomElement {
  head: DomElement;
  body: DomElement;
}

/** Parses the inside of a `body`. */
export function parseBody(html: string): DomDocument {
  return parseHTML(`<html><head></head><body>${html}</body></html>`).document;
}
