import { ActionIcon, Button, Group, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { IconLanguage, IconMoon, IconSun } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { switchLanguage, texts } from "../language.ts";

const t = texts({
  otherLanguage: ["中文", "English"],
  light: ["Switch to light", "切换到浅色"],
  dark: ["Switch to dark", "切换到深色"],
});

export function Preferences(): ReactNode {
  // Otherwise it would add a style with no nonce, to hold transitions back.
  const { setColorScheme } = useMantineColorScheme({ keepTransitions: true });
  const other = useComputedColorScheme() === "dark" ? "light" : "dark";
  return (
    <Group gap={4}>
      <ActionIcon
        variant="subtle"
        color="gray"
        size="lg"
        aria-label={t[other]}
        title={t[other]}
        onClick={() => setColorScheme(other)}
      >
        {other === "dark" ? <IconMoon size={18} /> : <IconSun size={18} />}
      </ActionIcon>
      <Button
        variant="subtle"
        color="gray"
        size="xs"
        leftSection={<IconLanguage size={16} />}
        onClick={switchLanguage}
      >
        {t.otherLanguage}
      </Button>
    </Group>
  );
}
