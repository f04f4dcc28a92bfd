import { Code } from "@mantine/core";
import type { ReactNode } from "react";

/** A sentence of the bot's, in which what stands between backticks is set as code. */
export function withCode(sentence: string): ReactNode {
  return Array.from(sentence.matchAll(/`([^`]+)`|[^`]+|`/g), ({ 0: text, 1: code, index }) =>
    code ? (
      <Code key={index} fz="0.9em">
        {code}
      </Code>
    ) : (
      text
    ),
  );
}
