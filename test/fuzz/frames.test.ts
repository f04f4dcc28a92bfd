import * as fc from "fast-check";
import { expect, test } from "vitest";
import { edgeFrame, nodeFrame } from "../../src/protocol/frames.ts";
import { decode, encode, ProtocolError } from "../../src/protocol/wire.ts";
import { FROM_EDGE, FROM_NODE } from "../nodes/frames.ts";
import { damagedJson, holds } from "./damage.ts";

test.each([
  ["a node", nodeFrame, FROM_NODE],
  ["the edge", edgeFrame, FROM_EDGE],
])(
  "a damaged frame from %s is refused by name, ignored, or read as it is written again",
  async (_, schema, examples) => {
    const json = damagedJson(examples.map((example) => JSON.parse(example.split("\n")[0])));
    const binary = fc
      .tuple(json, fc.uint8Array())
      .map(([line, bytes]) => Buffer.concat([Buffer.from(`${line}\n`), bytes]));
    let read = 0;
    const property = fc.property(fc.oneof(json, binary, fc.uint8Array()), (message) => {
      let decoded: ReturnType<typeof decode>;
      try {
        decoded = decode(schema, message);
      } catch (error) {
        expect(error).toBeInstanceOf(ProtocolError);
        return;
      }
      if (!decoded) return;
      read++;
      const again = decode(schema, encode(decoded.frame, [decoded.bytes]));
      expect(JSON.stringify(again.frame)).toBe(JSON.stringify(decoded.frame));
      expect([...again.bytes]).toEqual([...decoded.bytes]);
    });
    await holds(property, 2000);
    expect(read).toBeGreaterThan(10);
  },
);
