export const MAX_CODE_CHARS = 100_000;
/** For what is logged, and again for the last value or the error. */
export const MAX_OUTPUT_CHARS = 8_000;
/** The whole instance, QuickJS's own data and stack included. All sessions share the isolate's 128 MB. */
export const MEMORY_MB = 32;
export const STACK_BYTES = 256 * 1024;
/**
 * QuickJS interrupts itself every 10,000 jumps, calls or regular expression steps. These are counted because
 * Cloudflare's clock stands still during computation. docs/code.md has the calibration.
 */
export const MAX_INTERRUPTS = 6_000;
/** An interrupt's worth of work can take any time, since a built-in call is one step. This bounds it: see meter.ts. */
export const FUEL = 800_000_000;
