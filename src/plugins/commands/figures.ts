/** `1,234,567` */
export function figure(count: number): string {
  return Math.round(count).toLocaleString("en-US");
}
