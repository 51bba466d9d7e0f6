/** The kernel writes a space, tab, line break or backslash in octal. See proc_pid_mountinfo(5). */
export const unescapeMountPoint = (path: string): string =>
  path.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 8)));
