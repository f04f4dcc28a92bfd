import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Boundary } from "./boundary.tsx";

/** The parser's time grows faster than its input, so a longer text is shown as it is. */
const MAX_CHARACTERS = 30_000;
/** So is one that nests far deeper than prose does. A guest can have the model write that, and it would hold the tab for seconds. */
const TOO_DEEP = /^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){50}|[*_~[]{200}/m;

function Outward({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!href || !/^(https?|mailto):/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

const COMPONENTS: Components = {
  a: Outward,
  // Loading an image would hand its address, and whatever a model wrote into that, to a stranger's server.
  img: ({ src, alt }) => <Outward href={src}>{alt || src}</Outward>,
};

/** Text from a model or a file. HTML in it is shown as text, and an image as a link. */
export const Markdown = memo(function Markdown({ children }: { children: string }): ReactNode {
  const plain = <div className="markdown plain">{children}</div>;
  if (children.length > MAX_CHARACTERS || TOO_DEEP.test(children)) return plain;
  return (
    <Boundary instead={plain}>
      <div className="markdown">
        <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
          {children}
        </ReactMarkdown>
      </div>
    </Boundary>
  );
});
