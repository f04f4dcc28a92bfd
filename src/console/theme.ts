import { type CSSVariablesResolver, createTheme } from "@mantine/core";
import { words } from "./words.ts";

export const theme = createTheme({
  primaryColor: "leaf",
  primaryShade: 7,
  colors: {
    leaf: [
      "#eff9f1",
      "#dcf1e1",
      "#bfe8c9",
      "#93d5a7",
      "#69c186",
      "#47ab6b",
      "#349159",
      "#2b7d4b",
      "#23663e",
      "#1b4f31",
    ],
    dark: [
      "#dfe5e1",
      "#b9c2bc",
      "#96a19a",
      "#6b766f",
      "#343c37",
      "#29302c",
      "#202622",
      "#191e1b",
      "#131715",
      "#0e110f",
    ],
  },
  defaultRadius: "md",
  cursorType: "pointer",
  respectReducedMotion: true,
  fontFamily:
    '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, "Noto Sans", "Liberation Sans", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif',
  headings: { fontWeight: "650" },
  components: {
    Badge: { defaultProps: { variant: "light", radius: "sm", tt: "none", fw: 600 } },
    Modal: { defaultProps: { centered: true, closeButtonProps: { "aria-label": words.close } } },
    Paper: { defaultProps: { radius: "lg" } },
    Select: { defaultProps: { allowDeselect: false, checkIconPosition: "right" } },
  },
});

/** The library's own colours for text are too pale to read on white, and its dark red is too loud. */
export const variables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    "--mantine-color-dimmed": "#626d66",
    "--mantine-color-red-text": "#c92a2a",
    "--mantine-color-orange-light-color": "#a63c06",
  },
  dark: {
    "--mantine-color-red-light": "#3d1c1c",
    "--mantine-color-orange-light": "#40240f",
    "--mantine-color-leaf-light": "#1b3525",
  },
});
