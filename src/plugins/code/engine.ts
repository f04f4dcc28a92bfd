import build from "@jitl/quickjs-wasmfile-release-sync";
import { newQuickJSWASMModuleFromVariant, newVariant, type QuickJSContext } from "quickjs-emscripten-core";
import { FUEL, MAX_INTERRUPTS, MEMORY_MB, STACK_BYTES } from "./limits.ts";
import compiled from "./quickjs.wasm";

const PAGES_PER_MB = 16;
/** The least that this build of QuickJS accepts. */
const INITIAL_MB = 16;

/** Remembers a refusal to grow: with no memory left, QuickJS may be unable to make the error that says so. */
class CappedMemory extends WebAssembly.Memory {
  refused = false;

  constructor() {
    super({ initial: INITIAL_MB * PAGES_PER_MB, maximum: MEMORY_MB * PAGES_PER_MB });
  }

  override grow(pages: number): number {
    // Emscripten asks for less after a refusal, so only the last answer counts.
    this.refused = true;
    const before = super.grow(pages);
    this.refused = false;
    return before;
  }
}

export interface Engine {
  context: QuickJSContext;
  outOfTime(): boolean;
  outOfMemory(): boolean;
}

/**
 * A QuickJS in a WebAssembly instance of its own. That memory never shrinks, so an engine serves one call and is
 * then left to the garbage collector whole, with no handle to dispose.
 */
export async function startEngine(): Promise<Engine> {
  const memory = new CappedMemory();
  let fuel: WebAssembly.Global;
  const variant = newVariant(build, {
    wasmMemory: memory,
    emscriptenModule: {
      instantiateWasm(imports, onSuccess) {
        const instance = new WebAssembly.Instance(compiled, imports);
        if (!(instance.exports.fuel instanceof WebAssembly.Global))
          throw new Error("QuickJS is not metered.");
        fuel = instance.exports.fuel;
        fuel.value = FUEL;
        onSuccess(instance);
        return instance.exports;
      },
    },
  });
  const runtime = (await newQuickJSWASMModuleFromVariant(variant)).newRuntime();
  let interrupts = 0;
  runtime.setInterruptHandler(() => ++interrupts > MAX_INTERRUPTS);
  runtime.setMaxStackSize(STACK_BYTES);
  return {
    context: runtime.newContext(),
    outOfTime: () => interrupts > MAX_INTERRUPTS || fuel.value < 0,
    outOfMemory: () => memory.refused,
  };
}
