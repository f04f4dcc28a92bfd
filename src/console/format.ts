import { locale } from "./language.ts";

export const compact = new Intl.NumberFormat(locale, { notation: "compact", maximumFractionDigits: 1 })
  .format;
export const percent = new Intl.NumberFormat(locale, { style: "percent", maximumFractionDigits: 1 }).format;
export const dateTime = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" }).format;
/** Prices are in whichever currency the settings use, so there is no symbol. */
export const cost = new Intl.NumberFormat(locale, { minimumFractionDigits: 2, maximumFractionDigits: 3 })
  .format;

type Scale<Unit> = [[Unit, number], ...[Unit, number][]];

/** The value in the largest unit that it fills. */
function scaled<Unit>(value: number, scale: Scale<Unit>): [number, Unit] {
  const [unit, size] = scale.findLast(([, size]) => Math.abs(value) >= size) ?? scale[0];
  return [value / size, unit];
}

function measure(value: number, scale: Scale<string>): string {
  const [amount, unit] = scaled(value, scale);
  const maximumFractionDigits = amount < 100 ? 1 : 0;
  return amount.toLocaleString(locale, { style: "unit", unit, unitDisplay: "narrow", maximumFractionDigits });
}

export function duration(ms: number): string {
  return measure(Math.round(ms), [
    ["millisecond", 1],
    ["second", 1000],
    ["minute", 60_000],
    ["hour", 3_600_000],
  ]);
}

export function bytes(size: number): string {
  return measure(size, [
    ["byte", 1],
    ["kilobyte", 1e3],
    ["megabyte", 1e6],
    ["gigabyte", 1e9],
  ]);
}

const relative = new Intl.RelativeTimeFormat(locale, { numeric: "auto" });

export function fromNow(at: number): string {
  const [amount, unit] = scaled<Intl.RelativeTimeFormatUnit>(at - Date.now(), [
    ["second", 1000],
    ["minute", 60_000],
    ["hour", 3_600_000],
    ["day", 86_400_000],
  ]);
  return relative.format(Math.round(amount), unit);
}
