import { Component, type ReactNode } from "react";
import { texts } from "../language.ts";
import { Failure } from "./states.tsx";

const t = texts({
  failed: [
    "This page could not be shown. The bot may have been stopped or updated.",
    "无法显示此页面，机器人可能已停止或已更新。",
  ],
});

/**
 * Catches what fails to load or to draw, as a page does when the bot was updated under an open tab. It shows `instead`,
 * or else the failure.
 */
export class Boundary extends Component<{ children: ReactNode; instead?: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    const { children, instead } = this.props;
    if (!error) return children;
    return instead ?? <Failure error={`${t.failed}\n${error.message}`} retry={() => location.reload()} />;
  }
}
