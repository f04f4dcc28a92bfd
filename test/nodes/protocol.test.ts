import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLOSE_CODES, edgeFrame, nodeFrame } from "../../src/protocol/frames.ts";
import { decode, encode } from "../../src/protocol/wire.ts";
import { FROM_EDGE, FROM_NODE } from "./frames.ts";

const reference = readFileSync(join(import.meta.dirname, "../../docs/node-protocol.md"), "utf8");

test.each([
  ["a node", nodeFrame, FROM_NODE],
  ["the edge", edgeFrame, FROM_EDGE],
])(
  "every frame from %s is read and written as in its example, and is in the reference",
  (_, schema, examples) => {
    const types = examples.map((example) => {
      const isBinary = example.includes("\n");
      const { frame, bytes } = decode(schema, isBinary ? Buffer.from(example) : example);
      expect(Buffer.from(encode(frame, isBinary ? [bytes] : undefined)).toString()).toBe(example);
      return frame.type;
    });
    expect(new Set(types)).toEqual(new Set(schema.options.map(({ shape }) => shape.type.value)));
    for (const word of [...types, ...Object.keys(CLOSE_CODES)]) expect(reference).toContain(`| \`${word}\``);
  },
);

test("frames, fields and failure codes of a later version do no harm", () => {
  expect(decode(nodeFrame, '{"type":"later"}')).toBeUndefined();
  expect(decode(nodeFrame, '{"type":"renew","later":1}').frame).toEqual({ type: "renew" });
  expect(decode(nodeFrame, '{"type":"failure","id":"a","code":"later","message":""}').frame.code).toBe(
    "later",
  );
  expect(decode(nodeFrame, FROM_NODE[0].replace('"protocol":1', '"protocol":2')).frame.protocol).toBe(2);
});
