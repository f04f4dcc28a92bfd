import { Component, type ReactNode } from "react";
import { Failure } from "./states.tsx";

/** Catches a page that fails to load or to draw, as one does when the bot was updated under an open tab. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
