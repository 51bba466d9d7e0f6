import { join, relative } from 'node:path';
import { isWithin } from '../../model/paths.js';
import type { Mount, Plan } from '../../model/plan.js';
import type { Workspace } from '../../plan/workspace.js';
import { settingsCopiesOf } from '../../state/places.js';
import { quoted } from '../../text/printable.js';

/**
 * Gives the agent a private writable copy of the host-run paths that its preset marks, and holds the difference for
 * `sbx apply`. All else is left to `inner`.
 */
export const createSettingsWorkspace = (inner: Workspace, paths: string[]): Workspace => ({
  ...inner,
  async arrangePlan(draft, backend, host) {
    const tree = join(settingsCopiesOf(draft.project, host), draft.id, 'tree');
    return planCopies(await inner.arrangePlan(draft, backend, host), paths, tree);
  },
  async wrapRun(planned, execute) {
    const { mounts, project } = planned.plan;
    const copies = mounts.filter(
      ({ role, kind, from }) => role === 'host-run' && kind === 'writable' && from,
    );
    const run = () => inner.wrapRun(planned, execute);
    if (copies.length === 0) return run();
    const roots = copies.map(({ path }) => relative(project, path));
    return (await import('./settings-copies.js')).runWithCopies(planned, roots, run);
  },
});

function planCopies(plan: Plan, paths: string[], tree: string): Plan {
  const warnings = [...plan.warnings];
  const mounts = plan.mounts.map((mount): Mount => {
    const path = relative(plan.project, mount.path);
    if (mount.role !== 'host-run' || mount.kind !== 'read-only' || !paths.includes(path)) return mount;
    if (plan.review || plan.mounts.some((other) => other !== mount && isWithin(other.path, mount.path))) {
      const why = plan.review ? 'under review' : 'since it holds a hidden or granted path';
      warnings.push(`${quoted(path)} stays read-only ${why}. To let the agent change it: --rw ${path}`);
      return mount;
    }
    return {
      ...mount,
      kind: 'writable',
      from: join(tree, path),
      reason: 'a private copy; changes wait for apply',
    };
  });
  return { ...plan, mounts, warnings };
}
