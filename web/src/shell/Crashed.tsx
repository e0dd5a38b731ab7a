import { Component, type ReactNode } from 'react';
import { Empty } from '../ui/notices';

/** Stands in for a part that failed to render, most often because an upgrade replaced its script. */
export class Crashed extends Component<{ children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  override render() {
    if (!this.state.failed) return this.props.children;
    return (
      <Empty title="This could not be shown">
        <p>The server may be out of reach, or newer than this tab.</p>
        <button className="button" onClick={() => location.reload()}>
          Reload
        </button>
      </Empty>
    );
  }
}
