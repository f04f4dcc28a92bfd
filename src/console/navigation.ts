import {
  type Icon,
  IconAdjustments,
  IconBulb,
  IconClock,
  IconDevicesPc,
  IconFolder,
  IconLayoutDashboard,
  IconListDetails,
  IconMessageCircle,
  IconMessages,
  IconPuzzle,
  IconRocket,
  IconStethoscope,
  IconUsers,
} from "@tabler/icons-react";
import { type ComponentType, lazy } from "react";
import { texts } from "./language.ts";
import type { pageNames } from "./words.ts";

const t = texts({ agent: ["Agent", "智能体"], system: ["System", "系统"] });

interface Entry {
  /** The first part of its address. */
  id: keyof typeof pageNames;
  icon: Icon;
  /** `parts` are the further ones, still percent-encoded. */
  View: ComponentType<{ parts: string[] }>;
}

export const SECTIONS: { title: string; pages: Entry[] }[] = [
  {
    title: "",
    pages: [
      { id: "dashboard", icon: IconLayoutDashboard, View: lazy(() => import("./dashboard/page.tsx")) },
      { id: "chat", icon: IconMessageCircle, View: lazy(() => import("./chat/page.tsx")) },
      { id: "sessions", icon: IconMessages, View: lazy(() => import("./sessions/page.tsx")) },
      { id: "people", icon: IconUsers, View: lazy(() => import("./people/page.tsx")) },
    ],
  },
  {
    title: t.agent,
    pages: [
      { id: "workspace", icon: IconFolder, View: lazy(() => import("./workspace/page.tsx")) },
      { id: "memory", icon: IconBulb, View: lazy(() => import("./pages/memory.tsx")) },
      { id: "jobs", icon: IconClock, View: lazy(() => import("./jobs/page.tsx")) },
      { id: "nodes", icon: IconDevicesPc, View: lazy(() => import("./pages/nodes.tsx")) },
      { id: "plugins", icon: IconPuzzle, View: lazy(() => import("./pages/plugins.tsx")) },
    ],
  },
  {
    title: t.system,
    pages: [
      { id: "settings", icon: IconAdjustments, View: lazy(() => import("./settings/page.tsx")) },
      { id: "audit", icon: IconListDetails, View: lazy(() => import("./pages/audit.tsx")) },
      { id: "doctor", icon: IconStethoscope, View: lazy(() => import("./doctor/page.tsx")) },
      { id: "setup", icon: IconRocket, View: lazy(() => import("./setup/page.tsx")) },
    ],
  },
];
