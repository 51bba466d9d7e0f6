import { writableHere } from '#core/internal/host.js';
import { findBackend, openBackends, type Backend, type BackendChoice } from '#core/internal/launch.js';
import type { Check, Host } from '#core/internal/model.js';
import { latestSetting, type Layer } from '#core/internal/settings.js';
import { messageOf } from '#core/internal/text.js';
import { checkProtections } from './protections.js';

/** Checks the back end that a run would use, and each protection of a sandbox in it. */
export async function checkBackend(
  layers: Layer[],
  host: Host,
): Promise<{ checks: Check[]; backend?: Backend }> {
  const writable = writableHere(host);
  const rootfs = latestSetting(layers, 'rootfs');
  let choice: BackendChoice;
  try {
    choice = await findBackend(
      latestSetting(layers, 'backend') ?? (rootfs ? 'bwrap' : undefined),
      openBackends(),
      host,
      writable,
    );
  } catch (error) {
    return { checks: [{ name: 'back end', status: 'fail', detail: messageOf(error) }] };
  }
  const { backend, inPlaceOf } = choice;
  const [program, ...abilities] = await backend.diagnose(host, writable);
  if (program.status === 'fail') return { checks: [program], backend };
  const first: Check = inPlaceOf
    ? {
        name: inPlaceOf.title,
        status: 'warn',
        detail: `is not available, so sandboxes run in ${backend.title}.`,
      }
    : program;
  const settings = {
    backend: backend.name,
    image: backend.options.includes('image') ? latestSetting(layers, 'image') : undefined,
    containerRuntime: latestSetting(layers, 'containerRuntime'),
    rootfs,
  };
  return { checks: [first, ...(await checkProtections(backend, settings, host)), ...abilities], backend };
}
