/**
 * Makes quickjs.wasm from the published build, ahead of time because a Worker cannot compile WebAssembly.
 * QuickJS does not interrupt itself inside a built-in such as `indexOf`, which can run for hours. So each function,
 * loop and bulk copy is made to spend an exported global, `fuel`, and to trap when that is below zero.
 * The format: https://webassembly.github.io/spec/core/binary/
 */

const SECTION = { global: 6, export: 7, code: 10 };
const OP = {
  unreachable: 0x00,
  loop: 0x03,
  if: 0x04,
  end: 0x0b,
  branchTable: 0x0e,
  callIndirect: 0x11,
  globalGet: 0x23,
  globalSet: 0x24,
  const: 0x41,
  f32Const: 0x43,
  f64Const: 0x44,
  lessThan: 0x48,
  subtract: 0x6b,
  shiftRight: 0x76,
  prefix: 0xfc,
};
const MEMORY_COPY = 10;
const MEMORY_FILL = 11;
const NO_RESULT = 0x40;
const GLOBAL_EXPORT = 3;
/** A mutable i32 that starts at its largest, since the module runs some code before anyone can set it. */
const COUNTER = [0x7f, 1, OP.const, 0xff, 0xff, 0xff, 0xff, 0x07, OP.end];
/** Opcodes with one number after them: blocks, branches, calls, variables, memory size and integer constants. */
const ONE_OPERAND = [
  0x02, 0x03, 0x04, 0x0c, 0x0d, 0x10, 0x20, 0x21, 0x22, 0x23, 0x24, 0x3f, 0x40, 0x41, 0x42,
];
/** Besides the arithmetic from 0x45 to 0xc4. */
const NO_OPERAND = [0x00, 0x01, 0x05, 0x0b, 0x0f, 0x1a, 0x1b];

class Reader {
  readonly bytes: Uint8Array;
  at = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  get done(): boolean {
    return this.at >= this.bytes.length;
  }

  byte(): number {
    const byte = this.bytes[this.at++];
    if (byte === undefined) throw new Error("The module ends too early.");
    return byte;
  }

  /** LEB128. */
  number(): number {
    const byte = this.byte();
    return byte < 128 ? byte : byte - 128 + 128 * this.number();
  }

  take(length = this.bytes.length - this.at): Uint8Array {
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }
}

const number = (value: number): number[] =>
  value < 128 ? [value] : [(value % 128) + 128, ...number(value >>> 7)];
const sized = (bytes: number[]): number[] => [...number(bytes.length), ...bytes];

/** Reads past one instruction, and says whether it is one to charge for. */
function readInstruction(code: Reader): "loop" | "bulk" | "other" {
  const skip = (count: number) => Array.from({ length: count }, () => code.number());
  const op = code.byte();
  const isLoadOrStore = op >= 0x28 && op <= 0x3e;
  if (ONE_OPERAND.includes(op)) skip(1);
  else if (isLoadOrStore || op === OP.callIndirect) skip(2);
  else if (op === OP.branchTable) skip(code.number() + 1);
  else if (op === OP.f32Const) code.take(4);
  else if (op === OP.f64Const) code.take(8);
  else if (op === OP.prefix) {
    const kind = code.number();
    if (kind === MEMORY_COPY || kind === MEMORY_FILL) {
      skip(kind === MEMORY_COPY ? 2 : 1);
      return "bulk";
    }
    if (kind > 7) throw new Error(`Unknown opcode 0xfc ${kind}.`);
  } else if (!NO_OPERAND.includes(op) && (op < 0x45 || op > 0xc4)) {
    throw new Error(`Unknown opcode 0x${op.toString(16)}.`);
  }
  return op === OP.loop ? "loop" : "other";
}

function meterFunction(code: Reader, fuel: number): number[] {
  const get = (index: number) => [OP.globalGet, ...number(index)];
  const set = (index: number) => [OP.globalSet, ...number(index)];
  const trapIfEmpty = [...get(fuel), OP.const, 0, OP.lessThan, OP.if, NO_RESULT, OP.unreachable, OP.end];
  const spend = (amount: number[]) => [...get(fuel), ...amount, OP.subtract, ...set(fuel), ...trapIfEmpty];
  const spendOne = spend([OP.const, 1]);
  // The length is on top of the stack. It is set aside, charged at one for 32 bytes, and put back.
  const length = fuel + 1;
  const spendLength = [
    ...set(length),
    ...spend([...get(length), OP.const, 5, OP.shiftRight]),
    ...get(length),
  ];

  for (let locals = code.number(); locals > 0; locals--) {
    code.number();
    code.byte();
  }
  const body = [...code.bytes.subarray(0, code.at), ...spendOne];
  while (!code.done) {
    const start = code.at;
    const kind = readInstruction(code);
    if (kind === "bulk") body.push(...spendLength);
    body.push(...code.bytes.subarray(start, code.at));
    if (kind === "loop") body.push(...spendOne);
  }
  return body;
}

/** For a module that defines globals and imports none, as Emscripten's do. */
export function meter(wasm: Uint8Array): Uint8Array {
  const module = new Reader(wasm);
  const parts = [[...module.take(8)]];
  let fuel = 0;
  while (!module.done) {
    const id = module.byte();
    const section = new Reader(module.take(module.number()));
    let contents: number[];
    if (id === SECTION.global) {
      fuel = section.number();
      contents = [...number(fuel + 2), ...section.take(), ...COUNTER, ...COUNTER];
    } else if (id === SECTION.export) {
      const name = sized([...new TextEncoder().encode("fuel")]);
      contents = [
        ...number(section.number() + 1),
        ...section.take(),
        ...name,
        GLOBAL_EXPORT,
        ...number(fuel),
      ];
    } else if (id === SECTION.code) {
      const bodies = Array.from(
        { length: section.number() },
        () => new Reader(section.take(section.number())),
      );
      contents = [...number(bodies.length), ...bodies.flatMap((body) => sized(meterFunction(body, fuel)))];
    } else {
      contents = [...section.take()];
    }
    parts.push([id, ...sized(contents)]);
  }
  return Uint8Array.from(parts.flat());
}
